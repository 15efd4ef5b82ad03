/* 64 KiB of flash and 64 KiB of RAM. The stack lies lowest, so an overflow faults. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 64K
  STACK : ORIGIN = 0x20000000, LENGTH = 8K
  RAM   : ORIGIN = 0x20002000, LENGTH = 56K
}

/* All that the statics leave. */
_buffers_start = __sheap;
_buffers_end = ORIGIN(RAM) + LENGTH(RAM);

INCLUDE symbols.x
