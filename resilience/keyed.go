package resilience

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
)

// Keyed keeps a guard for each key, such as a tenant or a host, in bounded memory.
type Keyed[K comparable] struct {
	name     string
	maxKeys  int
	idle     time.Duration
	newGuard func(K) Guard

	// An entry that has calls is never dropped, so a key has one guard at a time.
	mu      sync.Mutex
	entries map[K]*keyedEntry[K]
	byUse   list.List // of *keyedEntry[K], least recently used first
}

type keyedEntry[K comparable] struct {
	key      K
	guard    Guard
	place    *list.Element
	calls    int // running or waiting
	lastUsed time.Duration

	// The guard's latest permit, and the copy of it that also ends the call here.
	inner, outer *Permit
}

// NewKeyed returns a set of guards, each made by newGuard at the first call for its key.
//
// A key is dropped when it has had no call for idle, unless its [Breaker] is in its cool-down
// or its [RateLimit] has yet to regain its burst. At maxKeys, a new key takes the place of the
// least recently used one that has no call under way. If all have one, the new key's call
// gets [ErrSaturated].
func NewKeyed[K comparable, G Guard](name string, maxKeys int, idle time.Duration, newGuard func(K) G) *Keyed[K] {
	checkName("NewKeyed", name).AtLeast("maxKeys", maxKeys, 1).Positive("idle", idle).Given("newGuard", newGuard != nil).Must()
	return &Keyed[K]{
		name: name, maxKeys: maxKeys, idle: idle,
		newGuard: func(key K) Guard { return newGuard(key) },
		entries:  map[K]*keyedEntry[K]{},
	}
}

// For returns the guard of key. It may be kept: each call looks the key up anew.
func (k *Keyed[K]) For(key K) Guard { return &keyedGuard[K]{k, key} }

// Len returns how many keys have a guard.
func (k *Keyed[K]) Len() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.dropIdle()
	return len(k.entries)
}

// acquire counts a call for key, and returns its entry.
func (k *Keyed[K]) acquire(key K) (*keyedEntry[K], error) {
	if k.name == "" {
		return nil, errNotConstructed("Keyed")
	}
	if entry, _ := k.acquireOrAdd(key, nil); entry != nil {
		return entry, nil
	}
	guard := k.newGuard(key) // outside the lock, for it is the user's code
	if err := checkKey("Keyed", key).NotNil("the result of newGuard", guard).Err; err != nil {
		return nil, err
	}
	return k.acquireOrAdd(key, guard)
}

// acquireOrAdd returns nil for a new key if guard is nil.
func (k *Keyed[K]) acquireOrAdd(key K, guard Guard) (*keyedEntry[K], error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.dropIdle()
	entry := k.entries[key]
	if entry == nil {
		if guard == nil {
			return nil, nil
		}
		if len(k.entries) == k.maxKeys && !k.dropOldest(0) {
			return nil, fmt.Errorf("%w: keyed guard %q: all %d keys have calls under way", ErrSaturated, k.name, k.maxKeys)
		}
		entry = &keyedEntry[K]{key: key, guard: guard}
		entry.place = k.byUse.PushBack(entry)
		k.entries[key] = entry
	}
	entry.calls++
	k.touch(entry)
	return entry, nil
}

func (k *Keyed[K]) release(entry *keyedEntry[K]) {
	k.mu.Lock()
	defer k.mu.Unlock()
	entry.calls--
	k.touch(entry)
}

func (k *Keyed[K]) touch(entry *keyedEntry[K]) {
	entry.lastUsed = clock.Now()
	k.byUse.MoveToBack(entry.place)
}

func (k *Keyed[K]) dropIdle() {
	for dropped := true; dropped; {
		dropped = k.dropOldest(k.idle)
	}
}

// dropOldest drops the least recently used key that has had no call for idle, if there is one.
func (k *Keyed[K]) dropOldest(idle time.Duration) bool {
	now := clock.Now()
	for range len(k.entries) {
		entry := k.byUse.Front().Value.(*keyedEntry[K]) //nolint:errcheck // nothing else is stored
		if now-entry.lastUsed < idle {
			break
		}
		if entry.calls == 0 && (idle == 0 || !isRecovering(entry.guard)) {
			k.byUse.Remove(entry.place)
			delete(k.entries, entry.key)
			return true
		}
		k.touch(entry)
	}
	return false
}

// isRecovering reports whether guard holds back calls that a new one would admit.
func isRecovering(guard Guard) bool {
	g, ok := guard.(interface{ recovering() bool })
	return ok && g.recovering()
}

// wrap returns a copy of inner whose Release also ends the call for entry.
func (k *Keyed[K]) wrap(entry *keyedEntry[K], inner *Permit) *Permit {
	k.mu.Lock()
	defer k.mu.Unlock()
	if entry.outer == nil || entry.inner != inner {
		outer := new(Permit)
		if inner != nil {
			*outer = *inner
		}
		release := outer.Release
		outer.Release = func() {
			defer k.release(entry)
			if release != nil {
				release()
			}
		}
		entry.inner, entry.outer = inner, outer
	}
	return entry.outer
}

func (k *Keyed[K]) lookUp(key K) *keyedEntry[K] {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.dropIdle()
	return k.entries[key]
}

// checkKey refuses a key with a NaN in it, which a map could neither find nor delete.
func checkKey[K comparable](name string, key K) fault.Args {
	same := key
	return fault.Check(name).That(key == same, "key", key, "one that equals itself")
}

// A keyedGuard stands for whichever guard its key has.
type keyedGuard[K comparable] struct {
	keyed *Keyed[K]
	key   K
}

func (g *keyedGuard[K]) Enter(ctx context.Context) (permit *Permit, err error) {
	entry, err := g.keyed.acquire(g.key)
	if err != nil {
		return nil, err
	}
	defer func() {
		if permit == nil { // refused, or the guard panicked
			g.keyed.release(entry)
		}
	}()
	inner, err := entry.guard.Enter(ctx)
	if err != nil {
		return nil, err
	}
	return g.keyed.wrap(entry, inner), nil
}

func (g *keyedGuard[K]) Do(ctx context.Context, fn func(context.Context) error) error {
	return Do(ctx, g, fn)
}

func (g *keyedGuard[K]) Stats() Stats {
	if entry := g.keyed.lookUp(g.key); entry != nil {
		return entry.guard.Stats()
	}
	return Stats{Name: g.keyed.name}
}

// String leaves the key out, because the name labels stages and metrics, which must be few.
func (g *keyedGuard[K]) String() string { return g.keyed.name }
