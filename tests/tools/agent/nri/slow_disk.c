/* For LD_PRELOAD: a disk on which no write is ever done. */
#include <unistd.h>

int fsync(int fd)
{
    (void)fd;
    for (;;)
        pause();
}
