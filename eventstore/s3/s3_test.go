package s3_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/s3"
	"github.com/usher-onboarding/usher/eventstore/storetest"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestFiles(t *testing.T) {
	moto := testservice.StartMoto(t)
	bucket := moto.NewBucket(t)
	cfg, err := cloud.Config{Endpoint: moto.URL}.Load(t.Context(), "")
	require.NoError(t, err)
	open := func(t *testing.T, url string) *s3.Files {
		files, err := s3.Open(cfg, url)
		require.NoError(t, err)
		return files
	}
	storetest.Files(t, func(t *testing.T) eventstore.Files { return open(t, bucket+"/files") })

	t.Run("APrefixIsTheSameWithItsSlash", func(t *testing.T) {
		require.NoError(t, open(t, bucket+"/x/y/").Put(t.Context(), "owner", "id", []byte("content")))
		content, err := open(t, bucket+"/x/y").Get(t.Context(), "owner", "id")
		require.NoError(t, err)
		assert.Equal(t, "content", string(content))
		_, err = open(t, bucket).Get(t.Context(), "owner", "id")
		assert.ErrorIs(t, err, domain.ErrNotFound)
	})
	t.Run("AMissingBucketIsNotAMissingFile", func(t *testing.T) {
		assert.NoError(t, open(t, bucket).Check(t.Context()))
		files := open(t, bucket+"-not")
		assert.ErrorContains(t, files.Check(t.Context()), "create the bucket")
		_, err := files.Get(t.Context(), "owner", "id")
		require.Error(t, err)
		assert.NotErrorIs(t, err, domain.ErrNotFound)
	})
	t.Run("BadURLs", func(t *testing.T) {
		for _, url := range []string{"", "bucket/files", "s3://", "s3:///files", "s3://Bucket", "s3://bucket/files?x=1"} {
			_, err := s3.Open(cfg, url)
			assert.ErrorContains(t, err, "s3://bucket/prefix", url)
		}
	})
}
