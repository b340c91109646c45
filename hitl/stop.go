package hitl

// StopKey starts the key of a [KindWaiting] marker whose cause is a stop. Felipe has then taken the PR out of any
// merge queue.
const StopKey = "stop:"
