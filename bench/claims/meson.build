benchmarks += {
  'claims': files(
    '../../tests/devicemgr/claims/crowd.c',
    '../../tests/devicemgr/claims/gpus.c',
    '../../tests/devicemgr/claims/stage.c',
    'claims.c',
  ),
}
