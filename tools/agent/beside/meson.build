agent_sources += files(
  'beside.c',
  'events.c',
  'file_watch.c',
  'past.c',
  'pods.c',
  'publisher.c',
  'rate_limit.c',
  'reading.c',
  'rejection_event.c',
  'replay.c',
  'round.c',
  'start_warning.c',
)
