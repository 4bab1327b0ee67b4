/* Leads the dynamic loader to the host's GPU driver, and to nothing else of the host's.
 *
 * An environment's interpreter names this file in DT_AUDIT (see rtld-audit(7)). It sets no
 * variable, so host programs are untouched, and it does nothing until a driver library is asked
 * for. It uses no C library, which the loader would have to load a second time.
 */
#include <asm/unistd.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define MACHINE 62
#define TRIPLE "x86_64-linux-gnu"
#elif defined(__aarch64__)
#define MACHINE 183
#define TRIPLE "aarch64-linux-gnu"
#endif

enum { PATH_SIZE = 4096, AT_FDCWD = -100, O_CLOEXEC = 02000000, LA_SER_ORIG = 1 };

static const char *const driver_prefixes[] = {DRIVER_PREFIXES, NULL};

static const char usual_folders[] =
    "/usr/lib/wsl/lib:"                                /* WSL */
    "/usr/local/nvidia/lib64:/usr/local/nvidia/lib:"   /* containers */
    "/usr/lib/" TRIPLE ":"                             /* Ubuntu */
    "/usr/lib/" TRIPLE "/nvidia/current:"              /* Debian */
    "/usr/lib/" TRIPLE "/nvidia:"                      /* Jetson */
    "/usr/lib64:/usr/lib64/nvidia:"                    /* Fedora */
    "/usr/lib";                                        /* Arch */

static char override[PATH_SIZE], library_path[4 * PATH_SIZE], found[PATH_SIZE];

static long call(long number, long a, long b, long c, long d) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
                   : "rcx", "r11", "memory");
  return number;
#else
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                   x2 __asm__("x2") = c, x3 __asm__("x3") = d;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#endif
}

/* Returns what follows the prefix, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static int equal(const char *a, const char *b) { return (a = after(a, b)) && !*a; }

/* Copies up to the stop character, and returns the end of the copy. */
static char *copy(char *to, const char *limit, const char *from, char stop) {
  while (*from && *from != stop && to < limit - 1) *to++ = *from++;
  *to = 0;
  return to;
}

static int mentions_stubs(const char *path) {
  for (; *path; path++)
    if (after(path, "/stubs/")) return 1;
  return 0;
}

/* Tells whether the open file, behind any links, lies in a toolkit's folder of stubs. */
static int is_stub(long file) {
  static char target[PATH_SIZE];
  char link[32], *end = copy(link, link + sizeof link, "/proc/self/fd/", 0);
  long unit = 1;
  while (unit * 10 <= file) unit *= 10;
  for (; unit; unit /= 10) *end++ = '0' + file / unit % 10;
  *end = 0;
  long size = call(__NR_readlinkat, AT_FDCWD, (long)link, (long)target, PATH_SIZE - 1);
  target[size < 0 ? 0 : size] = 0;
  return mentions_stubs(found) || mentions_stubs(target);
}

/* Tells whether `found` is a library for this processor. */
static int is_usable(int allow_stub) {
  unsigned char header[20];
  long file = call(__NR_openat, AT_FDCWD, (long)found, O_CLOEXEC, 0);
  if (file < 0) return 0;
  int usable = call(__NR_read, file, (long)header, sizeof header, 0) == sizeof header &&
               after((char *)header, "\177ELF\2") && header[18] == MACHINE &&
               (allow_stub || !is_stub(file));
  call(__NR_close, file, 0, 0, 0);
  return usable;
}

static int search_folders(const char *folders, const char *name, int allow_stub) {
  const char *limit = found + PATH_SIZE;
  while (*folders) {
    if (*folders == '/') {
      char *end = copy(found, limit, folders, ':');
      copy(copy(end, limit, "/", 0), limit, name, 0);
      if (is_usable(allow_stub)) return 1;
    }
    while (*folders && *folders++ != ':') continue;
  }
  return 0;
}

/* The host's loader cache holds each library's path as a string, whatever its format. */
static int search_cache(const char *name) {
  static char block[PATH_SIZE];
  long file = call(__NR_openat, AT_FDCWD, (long)"/etc/ld.so.cache", O_CLOEXEC, 0), size;
  if (file < 0) return 0;
  size_t length = 0, base = 0;
  int hit = 0;
  while (!hit && (size = call(__NR_read, file, (long)block, sizeof block, 0)) > 0) {
    for (long i = 0; i < size && !hit; i++) {
      found[length] = block[i];
      if (block[i] == '/') base = length + 1;
      if (block[i] && length < PATH_SIZE - 1) {
        length++;
        continue;
      }
      hit = !block[i] && found[0] == '/' && equal(found + base, name) && is_usable(0);
      length = base = 0;
    }
  }
  call(__NR_close, file, 0, 0, 0);
  return hit;
}

/* Returns the path of a driver library on this host, or NULL. Python calls this too. */
const char *gen2nix_find_driver(const char *name) {
  if (equal(name, "libcuda.so")) name = "libcuda.so.1";
  if (equal(name, "libnvidia-ml.so")) name = "libnvidia-ml.so.1";
  if (*override) return search_folders(override, name, 1) ? found : NULL;
  int hit = search_folders(library_path, name, 0) ||
            search_folders("/run/opengl-driver/lib", name, 0) || search_cache(name) ||
            search_folders(usual_folders, name, 0);
  return hit ? found : NULL;
}

/* glibc hands the environment to constructors. It is copied: programs overwrite theirs. */
__attribute__((constructor)) static void start(int count, char **arguments, char **variables) {
  (void)count, (void)arguments;
  for (const char *value; variables && *variables; variables++) {
    if ((value = after(*variables, "GEN2NIX_DRIVER_PATH=")))
      copy(override, override + sizeof override, value, 0);
    if ((value = after(*variables, "LD_LIBRARY_PATH=")))
      copy(library_path, library_path + sizeof library_path, value, 0);
  }
}

unsigned la_version(unsigned version) { return version; }

const char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
  (void)cookie;
  const char *const *prefix = driver_prefixes;
  const char *base = name;
  for (const char *c = name; *c; c++)
    if (*c == '/') base = c + 1;
  while (*prefix && !after(base, *prefix)) prefix++;
  if (!*prefix) return name;
  /* A later stage means that the host has no driver: no search path may offer a stub instead. */
  if (stage != LA_SER_ORIG) return NULL;
  const char *path = base == name ? gen2nix_find_driver(name) : NULL;
  return path ? path : name;
}
