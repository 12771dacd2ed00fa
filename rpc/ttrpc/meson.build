rpc_sources += files('message.c', 'multiplexer.c')
