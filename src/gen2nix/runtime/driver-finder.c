/* Leads the dynamic loader to the host's drivers and its PAM, and to nothing else of the host's.
 *
 * An environment's interpreter names this file in DT_AUDIT (see rtld-audit(7)). The finder sets no
 * variable, so host programs are untouched, and it looks at the host only when a driver library is
 * asked for. It uses no C library, which the loader would have to load a second time.
 *
 * NVIDIA's driver is known by its names. Any other is known by who opens it: a dispatcher, such as
 * libEGL or libodbc. Such a driver is then "admitted", and may have the host's libraries too.
 * PAM is admitted by its name, and so are the modules that it opens.
 */
#include <asm/unistd.h>
#include <link.h>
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
enum { SEEK_END = 2, PROT_READ = 1, MAP_PRIVATE = 2 };

static const char *const dispatchers[] = {DISPATCHERS, NULL};
static const char *const driver_prefixes[] = {DRIVER_PREFIXES, NULL};
static const char *const glibc_names[] = {GLIBC_NAMES, NULL};
static const char *const pam_prefixes[] = {PAM_PREFIXES, NULL};

/* JetPack 7 has two drivers in /opt/nvidia, and only the loader's cache tells which is the board's. */
static const char usual_directories[] =
    "/usr/lib/wsl/lib:"                                /* WSL */
    "/usr/local/nvidia/lib64:/usr/local/nvidia/lib:"   /* containers */
    "/usr/lib/" TRIPLE ":"                             /* Ubuntu */
    "/usr/lib/" TRIPLE "/nvidia/current:"              /* Debian */
    "/usr/lib/" TRIPLE "/nvidia:"                      /* JetPack 6 */
    "/usr/lib/" TRIPLE "/tegra:"                       /* earlier Jetsons */
    "/usr/lib64:/usr/lib64/nvidia:"                    /* Fedora */
    "/usr/lib";                                        /* Arch */

/* A host names its ODBC drivers from a directory that only its own libodbc knows. */
static const char odbc_directories[] = "/usr/lib/" TRIPLE "/odbc:/usr/lib64/odbc:/usr/lib/odbc";

/* NixOS has no cache, and its PAM is among the system's packages. */
static const char nixos_directory[] = "/run/current-system/sw/lib";

/* This bit of an object's cookie, which is otherwise its link map, marks it as admitted. */
enum { ADMITTED = 1 };

static char driver_path[PATH_SIZE];      /* GEN2NIX_DRIVER_PATH */
static char library_path[4 * PATH_SIZE]; /* LD_LIBRARY_PATH */
static int wants_software;               /* LIBGL_ALWAYS_SOFTWARE */

/* Each search writes the paths that it tries here, so after a success this is the result. */
static char candidate[PATH_SIZE];

/* The object that the loader is looking for will be admitted. */
static int is_admitting;

static long system_call(long number, long arg1, long arg2, long arg3, long arg4, long arg5) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = arg4;
  register long r8 __asm__("r8") = arg5;
  register long r9 __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(arg1), "S"(arg2), "d"(arg3), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#else
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = arg1;
  register long x1 __asm__("x1") = arg2;
  register long x2 __asm__("x2") = arg3;
  register long x3 __asm__("x3") = arg4;
  register long x4 __asm__("x4") = arg5;
  register long x5 __asm__("x5") = 0;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
#endif
}

/* Returns what follows the prefix, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix) {
  while (*prefix)
    if (*text++ != *prefix++) return NULL;
  return text;
}

static int equal(const char *first, const char *second) {
  const char *rest = after(first, second);
  return rest && !*rest;
}

static int starts_with_any(const char *text, const char *const *prefixes) {
  while (*prefixes && !after(text, *prefixes)) prefixes++;
  return *prefixes != NULL;
}

static const char *file_name(const char *path) {
  const char *name = path;
  while (*path)
    if (*path++ == '/') name = path;
  return name;
}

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

/* Tells whether the open file, behind any links, lies in a toolkit's directory of stubs. */
static int is_stub(long file) {
  static char target[PATH_SIZE];
  char link[32];
  char *end = copy(link, link + sizeof link, "/proc/self/fd/", 0);
  /* The descriptor's number follows, digit by digit. */
  long unit = 1;
  while (unit * 10 <= file) unit *= 10;
  for (; unit; unit /= 10) *end++ = '0' + file / unit % 10;
  *end = 0;
  long size = system_call(__NR_readlinkat, AT_FDCWD, (long)link, (long)target, PATH_SIZE - 1, 0);
  target[size < 0 ? 0 : size] = 0;
  return mentions_stubs(candidate) || mentions_stubs(target);
}

/* Tells whether `candidate` is a library for this processor. */
static int is_usable(int allow_stub) {
  unsigned char header[20];
  long file = system_call(__NR_openat, AT_FDCWD, (long)candidate, O_CLOEXEC, 0, 0);
  if (file < 0) return 0;
  int usable = system_call(__NR_read, file, (long)header, sizeof header, 0, 0) == sizeof header &&
               after((char *)header, "\177ELF\2") && header[18] == MACHINE &&
               (allow_stub || !is_stub(file));
  system_call(__NR_close, file, 0, 0, 0, 0);
  return usable;
}

static int search_directories(const char *directories, const char *name, int allow_stub) {
  const char *limit = candidate + PATH_SIZE;
  while (*directories) {
    if (*directories == '/') {
      char *end = copy(candidate, limit, directories, ':');
      end = copy(end, limit, "/", 0);
      copy(end, limit, name, 0);
      if (is_usable(allow_stub)) return 1;
    }
    while (*directories && *directories++ != ':') continue;
  }
  return 0;
}

/* Takes the first entry of that name, as the host's loader does: the order is how NVIDIA's
 * container toolkit prefers the forward-compatible driver. In both formats an entry starts with its
 * flags and the offsets of its name and its path. A cache that has both starts with the old one. */
static int search_entries(const char *cache, size_t size, const char *name) {
  while (size && cache[size - 1]) size--; /* Every string now ends inside the file. */
  if (size < 48) return 0;
  int is_old = after(cache, "ld.so-1.7.0") != NULL;
  if (!is_old && !after(cache, "glibc-ld.so.cache1.1")) return 0;
  size_t count = *(const uint32_t *)(cache + (is_old ? 12 : 20));
  size_t header_size = is_old ? 16 : 48;
  size_t entry_size = is_old ? 12 : 24;
  size_t end = header_size + count * entry_size;
  if (end > size) return 0;
  size_t strings = is_old ? end : 0;
  for (size_t at = header_size; at < end; at += entry_size) {
    const uint32_t *entry = (const uint32_t *)(cache + at);
    size_t key = strings + entry[1];
    size_t path = strings + entry[2];
    if (key >= size || path >= size || !equal(cache + key, name)) continue;
    copy(candidate, candidate + PATH_SIZE, cache + path, 0);
    if (is_usable(0)) return 1;
  }
  return 0;
}

static int search_cache(const char *name) {
  long file = system_call(__NR_openat, AT_FDCWD, (long)"/etc/ld.so.cache", O_CLOEXEC, 0, 0);
  if (file < 0) return 0;
  long size = system_call(__NR_lseek, file, 0, SEEK_END, 0, 0);
  long cache = system_call(__NR_mmap, 0, size, PROT_READ, MAP_PRIVATE, file);
  system_call(__NR_close, file, 0, 0, 0, 0);
  if (cache < 0) return 0;
  int hit = search_entries((const char *)cache, size, name);
  system_call(__NR_munmap, cache, size, 0, 0, 0);
  return hit;
}

/* A driver's parts must be of one version, and WSL has some in a directory that no list names. */
static int search_beside(const char *library, const char *name) {
  copy(candidate, candidate + PATH_SIZE, library, 0);
  copy((char *)file_name(candidate), candidate + PATH_SIZE, name, 0);
  return is_usable(0);
}

static const char *string_of(const struct link_map *map, const ElfW(Dyn) *wanted) {
  const ElfW(Dyn) *entry = map->l_ld;
  while (entry->d_tag != DT_STRTAB) entry++;
  uintptr_t strings = entry->d_un.d_ptr;
  /* The loader has relocated this address, unless the dynamic section is read-only. */
  if (strings < map->l_addr) strings += map->l_addr;
  return (const char *)(strings + wanted->d_un.d_val);
}

/* Returns the DT_RPATH of the program, which comes first in the loader's list of objects. */
static const char *program_directories(const struct link_map *map) {
  while (map->l_prev) map = map->l_prev;
  for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_RPATH) return string_of(map, entry);
  return "";
}

static int links(const struct link_map *map, const char *name) {
  for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_NEEDED && equal(string_of(map, entry), name)) return 1;
  return 0;
}

static int search_host(const char *name) {
  return search_directories(library_path, name, 0) ||
         search_directories("/run/opengl-driver/lib", name, 0) || search_cache(name) ||
         search_directories(usual_directories, name, 0);
}

/* Returns the path of a driver library on this host, or NULL. Python calls this too. */
const char *gen2nix_find_driver(const char *name) {
  if (equal(name, "libcuda.so")) name = "libcuda.so.1";
  if (equal(name, "libnvidia-ml.so")) name = "libnvidia-ml.so.1";
  int is_found = *driver_path ? search_directories(driver_path, name, 1) : search_host(name);
  return is_found ? candidate : NULL;
}

static int exists(const char *path) {
  return !system_call(__NR_faccessat, AT_FDCWD, (long)path, 0, 0, 0);
}

/* Our Mesa renders in software, so the host's comes first where it has a GPU to drive. The host's
 * gets one try, since it may need a newer glibc than ours. GLX and EGL then each ask again. */
static int prefers_hosts_mesa(const char *name) {
  static int egl_tries, glx_tries;
  int *tries;
  if (equal(name, "libEGL_mesa.so.0")) tries = &egl_tries;
  else if (equal(name, "libGLX_mesa.so.0")) tries = &glx_tries;
  else return 0;
  *tries += 1;
  if (*tries > 1) return 0;
  return !wants_software && (exists("/dev/dri/renderD128") || exists("/dev/dxg"));
}

/* Finds a driver for a dispatcher, or a library for an admitted driver. */
static int search_admitted(const struct link_map *requester, int is_driver, const char *name) {
  if (prefers_hosts_mesa(name) && search_host(name)) return 1;
  if (equal(name, "libGLX_indirect.so.0")) name = "libGLX_mesa.so.0"; /* GLX tries that last. */
  if (search_directories(program_directories(requester), name, 0)) return 1;
  if (starts_with_any(name, glibc_names)) return 0;
  if (is_driver && search_beside(requester->l_name, name)) return 1;
  if (starts_with_any(name, pam_prefixes) && search_directories(nixos_directory, name, 0)) return 1;
  return search_host(name) || search_directories(odbc_directories, name, 0);
}

/* glibc hands the environment to constructors. We copy it: programs overwrite theirs. */
__attribute__((constructor)) static void start(int count, char **arguments, char **variables) {
  (void)count;
  (void)arguments;
  for (; variables && *variables; variables++) {
    const char *value = after(*variables, "GEN2NIX_DRIVER_PATH=");
    if (value) copy(driver_path, driver_path + sizeof driver_path, value, 0);
    value = after(*variables, "LD_LIBRARY_PATH=");
    if (value) copy(library_path, library_path + sizeof library_path, value, 0);
    value = after(*variables, "LIBGL_ALWAYS_SOFTWARE=");
    if (value) wants_software = equal(value, "1") || equal(value, "true");
  }
}

unsigned la_version(unsigned version) { return version; }

/* The loader holds its lock from the search for an object until this call. */
unsigned la_objopen(struct link_map *map, long namespace, uintptr_t *cookie) {
  (void)namespace;
  if (is_admitting && !after(map->l_name, STORE)) *cookie |= ADMITTED;
  return 0;
}

const char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
  const struct link_map *requester = (const struct link_map *)(*cookie & ~(uintptr_t)ADMITTED);
  int for_driver = starts_with_any(file_name(name), driver_prefixes);
  /* A later stage means that the host has no driver: no search path may offer a stub instead. */
  if (stage != LA_SER_ORIG) return for_driver ? NULL : name;
  const char *requester_name = file_name(requester->l_name);
  int by_admitted = *cookie & ADMITTED;
  int by_dispatcher = starts_with_any(requester_name, dispatchers);
  int for_pam = starts_with_any(file_name(name), pam_prefixes);
  is_admitting = by_admitted || for_pam || (by_dispatcher && !links(requester, name));
  if (name != file_name(name)) return name;

  int by_driver = starts_with_any(requester_name, driver_prefixes);
  if (for_driver) {
    if (by_driver && search_beside(requester->l_name, name)) return candidate;
    return gen2nix_find_driver(name) ? candidate : name;
  }
  if (is_admitting) return search_admitted(requester, by_admitted, name) ? candidate : name;
  /* NixOS gives each driver library a DT_RUNPATH, which hides the program's DT_RPATH and leads to
   * libraries for another glibc. So ours come first, and glibc's parts do so whoever asks. */
  int is_ours_first = by_driver || starts_with_any(name, glibc_names);
  if (is_ours_first && search_directories(program_directories(requester), name, 0))
    return candidate;
  return name;
}
