echo_service = files('echo_service.c')
unit_tests += {'rpc_framing': files('framing_test.c'), 'rpc_calls': files('calls_test.c') + echo_service}
fuzz_targets += {'grpc': files('grpc_fuzz.c') + echo_service}
test_programs += executable('rpc_driver', 'rpc_driver.c', echo_service, dependencies: rpc_dep)
python_tests += {'rpc': files('test_rpc_client.py', 'test_rpc_server.py')}
unit_tests += {'ttrpc': files('ttrpc_test.c')}
fuzz_targets += {'ttrpc': files('ttrpc_fuzz.c')}
