/* Ending the processes that a command has left, which would go on using its CPUs and devices. */
#pragma once

/* From now on orphaned descendants become children of this process. Children that it has already, such as a
 * shell's process substitutions, are not the command's and will be spared. */
void descendants_adopt(void);

/* Returns when all of them are dead. */
void descendants_kill(void);
