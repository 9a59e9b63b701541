// Package s3 keeps sealed files in an S3 bucket, each under PREFIX/OWNER/ID.
package s3

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/cloud"
)

// Files is an eventstore.Files.
type Files struct{ bucket *cloud.Bucket }

// Open returns the store at a URL of the form s3://bucket/prefix. It does not wait for S3: Check does.
func Open(cfg aws.Config, url string) (*Files, error) {
	bucket, err := cloud.OpenBucket(cfg, url)
	if err != nil {
		return nil, err
	}
	return &Files{bucket: bucket}, nil
}

var keyPattern = regexp.MustCompile(`^[a-z0-9-]{1,128}/[a-z0-9-]{1,128}$`)

func keyOf(owner, id string) (string, error) {
	if key := owner + "/" + id; keyPattern.MatchString(key) {
		return key, nil
	}
	return "", fmt.Errorf("%q and %q do not name a file", owner, id)
}

// Put implements eventstore.Files.
func (f *Files) Put(ctx context.Context, owner, id string, content []byte) error {
	key, err := keyOf(owner, id)
	if err != nil {
		return err
	}
	return f.bucket.Put(ctx, key, content)
}

// Get implements eventstore.Files. A missing bucket is a fault, and not a missing file.
func (f *Files) Get(ctx context.Context, owner, id string) ([]byte, error) {
	key, err := keyOf(owner, id)
	if err != nil {
		return nil, err
	}
	content, err := f.bucket.Get(ctx, key, math.MaxInt64)
	if errors.Is(err, cloud.ErrNoObject) {
		return nil, domain.ErrNotFound
	}
	return content, err
}

// Delete implements eventstore.Files. It removes earlier versions too.
func (f *Files) Delete(ctx context.Context, owner string) error {
	if _, err := keyOf(owner, "all"); err != nil {
		return err
	}
	return f.bucket.DeleteFolder(ctx, owner)
}

// Check returns an error that says what to do, unless the bucket exists and may be read. It writes nothing.
func (f *Files) Check(ctx context.Context) error { return f.bucket.Check(ctx) }
