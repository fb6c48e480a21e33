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
type Budget struct {
	ratio float64
	spare int

	mu     sync.Mutex
	recent window
}

// NewBudget returns a budget that allows, in any 10 s, ratio further attempts for
// each first one, and spare more so that a quiet service can retry too.
func NewBudget(ratio float64, spare int) *Budget {
	fault.Check("NewBudget").That(ratio >= 0 && !math.IsInf(ratio, 0), "ratio", ratio, "a finite number, at least 0").
		AtLeast("spare", spare, 0).Must()
	return &Budget{ratio: ratio, spare: spare, recent: newWindow(budgetWindow)}
}

func (b *Budget) check(option string) {
	fault.Check(option).Given("budget", b != nil).Must()
	if b.recent.step == 0 {
		panic(errNotConstructed("Budget"))
	}
}

// deposit counts a first attempt. A nil Budget has no limit.
func (b *Budget) deposit() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recent.current().calls++
}

// withdraw counts a further attempt, if there is room for it.
func (b *Budget) withdraw() bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.recent.current()
	total := b.recent.total()
	if float64(total.retries+1) > float64(total.calls)*b.ratio+float64(b.spare) {
		return false
	}
	now.retries++
	return true
}
