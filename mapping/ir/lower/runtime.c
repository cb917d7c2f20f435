// Linked into the user's program: hands each call of the kernel to wafersim, which is the parent process.
// It uses system calls by number, since a program may have its own `read` or `write`.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { call_descriptor = 200 };  // as in child.cpp

__attribute__((constructor)) static void wafersim_end_with_parent(void) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

// Sends the arguments and, in the spare word after them, the process id. By the time the result comes back, wafersim
// has written the kernel's stores into this process.
uint64_t wafersim_call(uint64_t* words, uint64_t arguments) {
  // Among the zeros it could lie beyond a large array of the program's, out of this code's reach.
  static pthread_mutex_t lock __attribute__((section(".data"))) = PTHREAD_MUTEX_INITIALIZER;
  const int saved = errno;
  const ssize_t size = (arguments + 1) * sizeof *words;
  uint64_t result;
  ssize_t count;
  words[arguments] = syscall(SYS_getpid);
  pthread_mutex_lock(&lock);
  do count = syscall(SYS_write, call_descriptor, words, size);
  while (count < 0 && errno == EINTR);
  if (count != size) _exit(127);
  do count = syscall(SYS_read, call_descriptor, &result, sizeof result);
  while (count < 0 && errno == EINTR);
  if (count != sizeof result) _exit(127);
  pthread_mutex_unlock(&lock);
  errno = saved;
  return result;
}
