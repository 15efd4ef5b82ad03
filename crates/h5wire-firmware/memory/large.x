/* Arm's MPS2 board with the AN386 image. The stack lies lowest, so an overflow faults. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  STACK : ORIGIN = 0x20000000, LENGTH = 64K
  RAM   : ORIGIN = 0x20010000, LENGTH = 4M - 64K
  PSRAM : ORIGIN = 0x21000000, LENGTH = 16M
}

_buffers_start = ORIGIN(PSRAM);
_buffers_end = ORIGIN(PSRAM) + LENGTH(PSRAM);

INCLUDE symbols.x
