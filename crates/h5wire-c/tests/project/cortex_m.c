// Starts a program on QEMU's mps2-an386. newlib asks the host where its stack and heap go.

#include <stdint.h>
#include <stdlib.h>

#define CPACR (*(volatile uint32_t *)0xe000ed88)
#define FPU_ACCESS (0xfu << 20)

void _start(void);

static void reset(void) {
    CPACR |= FPU_ACCESS;
    _start();
}

static void fault(void) { _Exit(70); }

__attribute__((section(".vectors"))) const struct {
    uintptr_t stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {0x20010000, reset, fault, fault};
