package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// ErrNoObject says that the bucket exists and has no such key.
var ErrNoObject = errors.New("no such object")

const missingBucket = "create the bucket, or correct its name"

var bucketURL = regexp.MustCompile(`^s3://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])(/[^?#]*)?$`)

// Bucket is the part of an S3 bucket under one prefix.
type Bucket struct {
	client       *s3.Client
	name, prefix string
	// region is where S3 last said that the bucket is. An agent in a further region starts by asking its own.
	region atomic.Pointer[string]
}

// OpenBucket takes a URL of the form s3://bucket/prefix. It calls nothing.
func OpenBucket(cfg aws.Config, url string) (*Bucket, error) {
	parts := bucketURL.FindStringSubmatch(url)
	if parts == nil {
		return nil, fmt.Errorf("%q is not of the form s3://bucket/prefix, with the bucket's name in lower case", url)
	}
	// Other servers than AWS's seldom have a host name for each bucket.
	client := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	b := &Bucket{client: client, name: parts[1], prefix: strings.Trim(parts[2], "/")}
	b.region.Store(&cfg.Region)
	return b, nil
}

// inItsRegion makes a call, and makes it again if S3 answers that the bucket is elsewhere, which the SDK does not.
func (b *Bucket) inItsRegion(call func(region func(*s3.Options)) error) error {
	region := *b.region.Load()
	option := func(o *s3.Options) { o.Region = region }
	err := call(option)
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok && refusal.Response != nil && refusal.Response.Response != nil {
		if actual := refusal.Response.Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region {
			region = actual
			b.region.Store(&actual)
			return call(option)
		}
	}
	return err
}

func (b *Bucket) String() string { return "s3://" + path.Join(b.name, b.prefix) }

// Put stores an object, whole or not at all. The caller vouches that the key has no ".." in it.
func (b *Bucket) Put(ctx context.Context, key string, content []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	err := b.inItsRegion(func(region func(*s3.Options)) error {
		_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: new(path.Join(b.prefix, key)), Body: bytes.NewReader(content)}, region)
		return err
	})
	return Explain(err, "write to "+b.String(), "s3:PutObject", missingBucket)
}

// Get returns up to limit bytes of an object, or ErrNoObject.
func (b *Bucket) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	var object *s3.GetObjectOutput
	err := b.inItsRegion(func(region func(*s3.Options)) (err error) {
		object, err = b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: new(path.Join(b.prefix, key))}, region)
		return err
	})
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		return nil, ErrNoObject
	}
	var content []byte
	if err == nil {
		defer object.Body.Close()
		content, err = io.ReadAll(io.LimitReader(object.Body, limit))
	}
	// Without s3:ListBucket, S3 answers for a missing key as for a forbidden one.
	return content, Explain(err, "read from "+b.String(), "s3:GetObject and s3:ListBucket", missingBucket)
}

// DeleteFolder removes every version of every object beneath a folder. The caller vouches for its name, as for a key.
func (b *Bucket) DeleteFolder(ctx context.Context, folder string) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	err := b.inItsRegion(func(region func(*s3.Options)) error {
		for {
			listed, err := b.client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: &b.name, Prefix: new(path.Join(b.prefix, folder) + "/")}, region)
			if err != nil || len(listed.Versions) == 0 {
				return err
			}
			for _, version := range listed.Versions {
				if _, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: version.Key, VersionId: version.VersionId}, region); err != nil {
					return err
				}
			}
		}
	})
	return Explain(err, "delete from "+b.String(), "s3:ListBucketVersions and s3:DeleteObjectVersion", missingBucket)
}

// Check asks for an object that does not exist, which shows that the bucket is there and may be read.
func (b *Bucket) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	if _, err := b.Get(ctx, "usher-check", 0); !errors.Is(err, ErrNoObject) {
		return err
	}
	return nil
}
