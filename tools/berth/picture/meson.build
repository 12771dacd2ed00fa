berth_sources += files(
  'bar.c',
  'card.c',
  'devices.c',
  'drawing.c',
  'layout.c',
  'markup.c',
  'page.c',
  'pen.c',
  'pod_labels.c',
  'timeline.c',
)

embed = find_program('embed.sh')
foreach asset : ['drawing.css', 'page.css', 'page.js']
  berth_sources += custom_target(input: asset, output: asset + '.h', command: [embed, '@INPUT@'], capture: true)
endforeach
