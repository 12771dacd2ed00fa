# Tests whose names start with "cluster" run one at a time, and skip unless KUBE_BIN is set.
python_tests += {'cluster_rig': files('test_rig.py')}
