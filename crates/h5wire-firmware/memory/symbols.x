_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_statics_size = __sheap - ORIGIN(RAM);

/* The image ends with the initial values of the statics. */
_flash_size = LOADADDR(.data) + SIZEOF(.data) - ORIGIN(FLASH);
