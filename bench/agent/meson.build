# `ninja bench-agent-NAME`. Each fails when it misses its target.
foreach name : ['beside', 'idle', 'soak']
  run_target('bench-agent-' + name, command: [python, files(name + '.py')], env: test_env, depends: test_programs)
endforeach
