package resilience

import (
	"math"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

const budgetWindow = 10 * time.Second

// A Budget caps the retries and hedges of all who share it, so that they cannot
// multiply the load on a dependency that is already in trouble. Give it to a
// policy with [RetryBudget] or [HedgeBudget].
//
// A call that passes both a Backoff and a Hedge counts once. To that end, a budget that both
// kinds of policy share goes by the kind that has seen more first attempts.
type Budget struct {
	ratio float64
	spare int

	mu     sync.Mutex
	recent [2]window // by spender
}

// A spender is a kind of policy.
type spender int

const (
	byBackoff spender = iota
	byHedge
)

// NewBudget returns a budget that allows, in any 10 s, ratio further attempts for
// each first one, and spare more so that a quiet service can retry too.
func NewBudget(ratio float64, spare int) *Budget {
	fault.Check("NewBudget").That(ratio >= 0 && !math.IsInf(ratio, 0), "ratio", ratio, "a finite number, at least 0").
		AtLeast("spare", spare, 0).Must()
	w := newWindow(budgetWindow)
	return &Budget{ratio: ratio, spare: spare, recent: [2]window{w, w}}
}

func (b *Budget) check(option string) {
	fault.Check(option).Given("budget", b != nil).Must()
	if b.recent[byBackoff].step == 0 {
		panic(errNotConstructed("Budget"))
	}
}

// deposit counts a first attempt. A nil Budget has no limit.
func (b *Budget) deposit(by spender) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recent[by].current().calls++
}

// withdraw counts a further attempt, if there is room for it.
func (b *Budget) withdraw(by spender) bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.recent[by].current()
	b.recent[1-by].current()
	own, other := b.recent[by].total(), b.recent[1-by].total()
	// The inner of two stacked policies takes each further attempt of the outer for a first one.
	first := max(own.calls-other.retries, other.calls-own.retries, 0)
	if float64(own.retries+other.retries+1) > float64(first)*b.ratio+float64(b.spare) {
		return false
	}
	now.retries++
	return true
}
