#include "ciplan/sim/state.h"

void queue_insert_after(Queue *queue, Work *before, Work *work)
{
    work->previous = before;
    work->next = before != NULL ? before->next : queue->first;
    *(work->next != NULL ? &work->next->previous : &queue->last) = work;
    *(before != NULL ? &before->next : &queue->first) = work;
    queue->count++;
}

void queue_remove(Queue *queue, Work *work)
{
    *(work->previous != NULL ? &work->previous->next : &queue->first) = work->next;
    *(work->next != NULL ? &work->next->previous : &queue->last) = work->previous;
    work->previous = work->next = NULL;
    queue->count--;
}
