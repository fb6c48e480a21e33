package pool

import (
	"context"

	"github.com/millrace-go/millrace/internal/fault"
)

// A Job is work that, once accepted, gets one call of Run or of Reject, unless
// it is withdrawn.
type Job interface {
	Run()
	Reject(err error)
}

// A Task is a Job's place in a queue. Owners embed it, so that submitting
// allocates nothing, and may submit it again once its Job has been called.
type Task struct {
	Job        Job
	prev, next *Task
	stamp      int64 // in a waitlist, how many jobs of the ring came before it; in a Serial, when it came
}

// Func is the Job of a plain function, which has nobody to tell of a failure.
type Func func()

// Run calls f.
func (f Func) Run() { f() }

// Reject logs err.
func (Func) Reject(err error) { fault.Log(context.Background(), err) }

// rejectAll leaves the rest to a new goroutine if a callback behind one of jobs calls Goexit.
func rejectAll(jobs []Job, err error) {
	defer func() {
		if len(jobs) > 0 {
			go rejectAll(jobs, err)
		}
	}()
	for len(jobs) > 0 {
		job := jobs[0]
		jobs = jobs[1:]
		job.Reject(err)
	}
}

// taskList is an intrusive FIFO, so a task can leave from the middle at no cost.
type taskList struct {
	front, back *Task
	size        int
}

func (l *taskList) push(t *Task) {
	if t.prev = l.back; l.back == nil {
		l.front = t
	} else {
		l.back.next = t
	}
	l.back = t
	l.size++
}

func (l *taskList) holds(t *Task) bool { return t.prev != nil || l.front == t }

func (l *taskList) remove(t *Task) {
	if t.prev == nil {
		l.front = t.next
	} else {
		t.prev.next = t.next
	}
	if t.next == nil {
		l.back = t.prev
	} else {
		t.next.prev = t.prev
	}
	t.prev, t.next = nil, nil
	l.size--
}

// RunLogged runs task on a goroutine that is not a Pool's, and logs its panic.
func RunLogged(task func()) {
	defer func() { logPanic(recover()) }()
	task()
}

func (t *Task) runLogged() { RunLogged(t.Job.Run) }

// logPanic leaves a Goexit out: the stream that it passed through has reported it.
func logPanic(recovered any) {
	if recovered != nil {
		fault.Log(context.Background(), fault.Panic(recovered))
	}
}
