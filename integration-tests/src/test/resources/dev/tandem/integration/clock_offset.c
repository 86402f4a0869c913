/*
 * An LD_PRELOAD library that adds an offset to one process's wall clock. The offset is the number
 * of seconds in the file CLOCK_OFFSET_FILE, as a native 64-bit integer, and may change at any time.
 * libfaketime is no substitute: on arm64 it makes each of the JVM's timed waits return at once.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static const volatile int64_t *offset_seconds;

__attribute__((constructor)) static void map_offset_file(void) {
  real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
  int descriptor = open(getenv("CLOCK_OFFSET_FILE"), O_RDONLY);
  offset_seconds = mmap(NULL, sizeof(int64_t), PROT_READ, MAP_SHARED, descriptor, 0);
  if (offset_seconds == MAP_FAILED) {
    abort();
  }
  close(descriptor);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  if (real_clock_gettime == NULL) {
    map_offset_file();
  }
  int status = real_clock_gettime(clock, time);
  if (status == 0 && clock == CLOCK_REALTIME) {
    time->tv_sec += *offset_seconds;
  }
  return status;
}
