# Tests whose names start with "cluster" run one at a time, and skip unless KUBE_BIN is set.
python_tests += {
  'cluster_deploy': files('test_deploy.py'),
  'cluster_events': files('test_events.py'),
  'cluster_fleet': files('test_fleet.py'),
  'cluster_nri': files('test_nri.py'),
  'cluster_reports': files('test_reports.py'),
  'cluster_restarts': files('test_restarts.py'),
  'cluster_rig': files('test_rig.py'),
  'cluster_scheduler': files('test_scheduler.py'),
  'cluster_scheduling': files('test_scheduling.py'),
  'cluster_workload': files('test_workload.py'),
}
