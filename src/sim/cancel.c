/* Cancels a job, a call or a run, whatever it is doing. */
#include "ciplan/sim/state.h"

static void blame(const Sim *sim, Work *work, Cancel cancel)
{
    work->cause = (uint8_t)cancel.cause;
    work->failed = cancel.failed;
    work->group = cancel.group;
    work->stopped = sim->now;
}

/* Jobs that have yet to be judged see the cancellation when their needs end. */
static void cancel_call(Sim *sim, Work *call, Cancel cancel)
{
    SimRun *run = call->run;
    blame(sim, call, cancel);
    EACH (child, call->leg->children) {
        SimJob *job = &run->jobs[*child];
        if (job->open && !job->done && !job_outlives_cancel(sim, run, *child)) {
            cancel_legs(sim, job, cancel, true);
        }
    }
}

static void cancel_running(Sim *sim, Work *work, Cancel cancel)
{
    bool stopping = work->cause != CAUSE_NONE && work->cause != CAUSE_TIMEOUT;
    if (!stopping && work->end > sim->now) {
        blame(sim, work, cancel);
        work->end = sim->now + work->cancel_seconds;
        event_set(sim, work, work->end);
    }
}

void cancel_work(Sim *sim, Work *work, Cancel cancel)
{
    switch ((Phase)work->phase) {
    case PHASE_DONE:
        return;
    case PHASE_CALLING:
        if (work->cause == CAUSE_NONE) {
            cancel_call(sim, work, cancel);
        }
        return;
    case PHASE_RUNNING:
        if (work->start < sim->now) {
            cancel_running(sim, work, cancel);
            return;
        }
        work->started = false;
        break;
    case PHASE_PENDING:
        group_withdraw(sim, work);
        break;
    case PHASE_QUEUED:
        runner_withdraw(sim, work);
        break;
    case PHASE_NEW:
        work->ready = sim->now;
        break;
    case PHASE_DELAYED:
        break;
    }
    blame(sim, work, cancel);
    work_finish(sim, work, RESULT_CANCELLED);
}

void cancel_legs(Sim *sim, SimJob *job, Cancel cancel, bool spare_outliving)
{
    job->stopping = true;
    /* From the back, so that no leg takes over a group from one that is cancelled before it. */
    for (int i = job->count - 1; i >= 0; i--) {
        Work *work = &job->works[i];
        if (!spare_outliving || !work->outlives || work->phase == PHASE_NEW) {
            cancel_work(sim, work, cancel);
        }
    }
}
