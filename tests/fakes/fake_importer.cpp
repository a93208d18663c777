// A library whose calls of the C library go through its global offset table.
#include <unistd.h>

extern "C" {

int call_getppid() {
  return getppid();
}

int call_getpid() {
  return getpid();
}

void call_immediate_exit(int status) {
  _exit(status);
}

}  // extern "C"
