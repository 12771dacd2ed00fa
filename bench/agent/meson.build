# What the agent's benchmarks run.
alias_target('bench-agent', test_programs)
