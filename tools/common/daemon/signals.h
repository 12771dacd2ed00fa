/* SIGTERM and SIGINT, which stop a daemon. */
#pragma once

/* Until this is called, they end the process at once. */
void block_stop_signals(void);

/* Blocks them, waits for one, and logs which it was. */
void wait_for_stop_signal(void);
