# A Cortex-M4 whose C library reaches the host's files by semihosting.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "--specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=vectors,-z,noexecstack")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(H5WIRE_RUST_TARGET thumbv7em-none-eabihf CACHE STRING "")
