# For daemons only: the command line asks through kubectl, and the library has no TLS.
apiclient_needs = [base_dep, dependency('libcurl', version: '>= 7.77'), cc.find_library('resolv')]
apiclient = static_library(
  'berth-apiclient',
  files('changes.c', 'client.c', 'connection.c', 'credentials.c', 'json_span.c', 'watch.c'),
  dependencies: apiclient_needs,
)
apiclient_dep = declare_dependency(link_with: apiclient, dependencies: apiclient_needs)
