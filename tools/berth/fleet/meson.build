berth_sources += files(
  'answers.c',
  'buckets.c',
  'command.c',
  'results_html.c',
  'results_json.c',
  'results_text.c',
  'survey.c',
  'workloads_text.c',
)

foreach asset : ['fleet.css', 'fleet.js']
  berth_sources += custom_target(input: asset, output: asset + '.h', command: [embed, '@INPUT@'], capture: true)
endforeach
