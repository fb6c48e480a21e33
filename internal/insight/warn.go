package insight

import (
	"fmt"
	"slices"
	"strings"
)

// A Warning is a likely mistake in how a pipeline was assembled.
type Warning struct {
	Stage *Stage
	Text  string
}

// Warnings returns the likely mistakes in last and the stages that feed it.
func Warnings(last *Stage) []Warning { return last.warnings(nil) }

// warnings takes the nearest SubscribeOn further down the same chain.
func (s *Stage) warnings(below *Stage) (found []Warning) {
	if s.Operator == subscribeOn {
		below = s
	}
	for _, input := range s.Inputs {
		if input.Role == Inner {
			found = append(found, input.warnings(nil)...)
		} else {
			found = append(found, input.warnings(below)...)
		}
	}
	if s.Concurrency <= 1 {
		return found
	}
	if below == nil {
		below = s.subscribeOnAbove()
	}
	for _, text := range slices.Concat(s.misplaced(below), s.overCap(), s.serialArms()) {
		if warning := (Warning{s, text}); !slices.Contains(found, warning) {
			found = append(found, warning)
		}
	}
	return found
}

func (s *Stage) subscribeOnAbove() *Stage {
	for above := s.inputs(Upstream); len(above) > 0; above = above[0].inputs(Upstream) {
		if above[0].Operator == subscribeOn {
			return above[0]
		}
	}
	return nil
}

// misplaced warns of a SubscribeOn that was probably meant for the inner streams.
func (s *Stage) misplaced(outside *Stage) []string {
	if outside == nil || !s.flattens() {
		return nil
	}
	where := fmt.Sprintf("SubscribeOn(%q) is outside %s", outside.Scheduler(), s.Title())
	if inners := s.inputs(Inner); len(inners) > 0 {
		if !slices.ContainsFunc(inners, (*Stage).callsInPlace) {
			return nil
		}
		return []string{fmt.Sprintf("%s, so its calls run one at a time, not %d. Move it onto the inner stream.", where, s.Concurrency)}
	}
	texts := []string{fmt.Sprintf("%s: inner streams that block run one at a time, not %d, unless each has a SubscribeOn of its own.", where, s.Concurrency)}
	return append(texts, s.exceeds(outside, s.Concurrency)...)
}

func (s *Stage) callsInPlace() bool {
	return s.Inline && slices.ContainsFunc(slices.Collect(s.All()), (*Stage).isFunc)
}

func (s *Stage) isJoin() bool {
	return strings.HasPrefix(s.Operator, "Zip") || s.Operator == "When" || s.Operator == "And"
}

// serialArms warns of a zip or a When whose calls cannot overlap.
func (s *Stage) serialArms() []string {
	first := slices.IndexFunc(s.Inputs, func(arm *Stage) bool { return arm.CallsInPlace })
	if first < 0 || !s.isJoin() ||
		!slices.ContainsFunc(s.Inputs[first+1:], func(arm *Stage) bool { return arm.CallsInPlace || !arm.Inline }) {
		return nil
	}
	return []string{fmt.Sprintf("Arm %d of %s makes its call in place, so the arms run one after another. If it blocks, use mono.Go or a SubscribeOn.", first+1, s.Title())}
}

// overCap warns of each scheduler that cannot run all that s may give it at once.
func (s *Stage) overCap() (texts []string) {
	if s.Hop {
		texts = s.exceeds(s, s.Concurrency)
	}
	sharing := map[string]int{}
	for _, input := range s.Inputs {
		hop := input.firstSubscribeOn()
		if hop == nil || input.Role == Upstream {
			continue
		}
		if sharing[hop.Scheduler()]++; input.Role == Inner {
			texts = append(texts, s.exceeds(hop, s.Concurrency)...)
		}
	}
	for _, other := range s.inputs(Other) {
		if hop := other.firstSubscribeOn(); hop != nil {
			texts = append(texts, s.exceeds(hop, min(s.Concurrency, sharing[hop.Scheduler()]))...)
		}
	}
	return texts
}

// firstSubscribeOn returns the one that decides where the source of s runs.
func (s *Stage) firstSubscribeOn() *Stage {
	for stage := range s.All() {
		if stage.Operator == subscribeOn {
			return stage
		}
	}
	return nil
}

func (s *Stage) exceeds(hop *Stage, concurrency int) []string {
	stats, known := hop.SchedulerStats()
	if !known || concurrency <= stats.MaxWorkers {
		return nil
	}
	return []string{fmt.Sprintf("%s has a concurrency of %d, above the cap of scheduler %q: only %d can run there at once.",
		s.Title(), concurrency, stats.Name, stats.MaxWorkers)}
}
