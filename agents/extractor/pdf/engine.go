package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	backend "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/agents"
)

const (
	// maxMemory bounds one instance. The file itself stays outside it.
	maxMemory = 512 << 20
	wasmPage  = 64 << 10
	// stallLimit is how long pdfium may take to open a file, or over one page.
	stallLimit = 30 * time.Second
)

// cores is how many instances run at once. With two or more, one slow page never holds up all other files.
func cores() int { return min(max(runtime.GOMAXPROCS(0), 2), 8) }

// engine gives each turn at a file a new pdfium instance, which takes about a millisecond. So no file sees what
// another left in memory, and a broken instance needs no care.
//
// The runtime is wazy, a fork of wazero. wazero 1.12 can be interrupted only in a mode that makes pdfium three to
// four times slower, and outside that mode a slow page stalls Go's garbage collector, and so the whole process.
type engine struct {
	cacheDir string
	stall    time.Duration
	turns    *semaphore.Weighted

	life    context.Context
	end     context.CancelFunc
	once    sync.Once
	started chan struct{}
	// pool, cache and err are set before started is closed.
	pool  pdfium.Pool
	cache wazy.CompilationCache
	err   error

	// making is held while an instance is made, so that made is that instance's memory.
	making sync.Mutex
	made   *memory
}

func newEngine(cacheDir string) *engine {
	e := &engine{cacheDir: cacheDir, stall: stallLimit, turns: semaphore.NewWeighted(int64(cores())), started: make(chan struct{})}
	e.life, e.end = context.WithCancel(context.Background())
	return e
}

// start compiles pdfium. A cache that cannot be used only costs time.
func (e *engine) start() {
	defer close(e.started)
	// Compiling leaves 400 MB in pools, which it takes two collections to empty.
	defer debug.FreeOSMemory()
	defer runtime.GC()
	config := wazy.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPage)
	if cache, dir, err := openCache(e.cacheDir); err == nil {
		e.cache = cache
		if e.pool, e.err = e.compile(config.WithCompilationCache(cache)); e.err == nil || e.life.Err() != nil {
			return
		}
		// A damaged entry would otherwise slow every later start.
		entries, _ := filepath.Glob(filepath.Join(dir, "wazy-*", "*"))
		for _, entry := range entries {
			_ = os.Remove(entry)
		}
	}
	e.pool, e.err = e.compile(config)
}

func openCache(dir string) (wazy.CompilationCache, string, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, "", err
		}
		dir = filepath.Join(base, "usher", "pdfium")
	}
	cache, err := wazy.NewCompilationCacheWithDir(dir)
	return cache, dir, err
}

func (e *engine) compile(config wazy.RuntimeConfig) (pdfium.Pool, error) {
	ctx := api.WithMemoryAllocator(api.WithCompilationWorkers(e.life, cores()),
		api.MemoryAllocatorFunc(func(_, _ uint64) api.LinearMemory { return e.made }))
	return backend.Init(backend.Config{
		Context: ctx, RuntimeConfig: config, MaxTotal: cores(),
		FSConfig: wazy.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
}

func (e *engine) close() error {
	e.end()
	e.once.Do(func() { close(e.started) })
	<-e.started
	e.making.Lock()
	pool, cache := e.pool, e.cache
	e.pool, e.cache = nil, nil
	e.making.Unlock()
	// Work under way has been interrupted, and its code must stay until it has returned.
	if err := e.turns.Acquire(context.Background(), int64(cores())); err != nil {
		return err
	}
	defer e.turns.Release(int64(cores()))
	var err error
	if pool != nil {
		err = pool.Close()
	}
	if cache != nil {
		err = errors.Join(err, cache.Close(context.Background()))
	}
	return err
}

var errClosed = errors.New("the PDF extractor has been closed")

// with opens the file in an instance of its own, and calls work. Callers get their turns in the order they came.
func (e *engine) with(ctx context.Context, src source, work func(*file) error) error {
	e.once.Do(func() { go e.start() })
	select {
	case <-e.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := e.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.turns.Release(1)
	instance, heap, err := e.instance()
	if err != nil {
		return agents.Fail("pdfium_unavailable", fmt.Errorf("start pdfium: %w", err))
	}
	defer heap.release()
	defer func() { _ = instance.Kill() }()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(e.life, func() { stop(errClosed) })()
	runUnder(ctx, instance)
	watchdog := time.AfterFunc(e.stall, func() { stop(errStalled) })
	defer watchdog.Stop()

	err = src.open(instance, func() error { watchdog.Reset(e.stall); return ctx.Err() }, work)
	var explained *agents.Error
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil, errors.Is(err, errLong), errors.As(err, &explained):
		return err
	}
	return crashed(err)
}

// runUnder makes the context interrupt the instance's calls. The binding's own way is Kill from another goroutine,
// which races with a call that grows the memory. The field is exported, but its type is not.
func runUnder(ctx context.Context, instance pdfium.Pdfium) {
	reflect.ValueOf(instance.GetImplementation()).Elem().FieldByName("Context").Set(reflect.ValueOf(ctx))
}

func (e *engine) instance() (pdfium.Pdfium, *memory, error) {
	e.making.Lock()
	defer e.making.Unlock()
	if e.life.Err() != nil {
		return nil, nil, errClosed
	}
	if e.err != nil {
		return nil, nil, e.err
	}
	heap, err := newMemory()
	if err != nil {
		return nil, nil, err
	}
	e.made = heap
	instance, err := e.pool.GetInstanceWithContext(e.life)
	if err != nil {
		heap.release()
		return nil, nil, err
	}
	return instance, heap, nil
}
