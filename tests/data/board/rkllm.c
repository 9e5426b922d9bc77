/* A stand-in for librkllmrt.so. Build with -DFAMILY_B=0 or 1, and -DVERSION='"1.2.3"' for a banner.
 * It reads what to do from the file named by STAND_IN_SCRIPT: a fault's name on the first line, then the reply.
 * It proves marshalling and error handling, and nothing about a real NPU. */
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#ifdef VERSION
const char banner[] = "RKLLM SDK (version: " VERSION " (stand-in)";
#endif

typedef struct {
    int32_t base_domain_id;
    int8_t embed_flash, enabled_cpus_num;
    uint32_t enabled_cpus_mask;
    uint8_t n_batch;
    int8_t use_cross_attn;
    uint8_t reserved[104];
} Extend;

typedef struct {
    const char *model_path;
    int32_t max_context_len, max_new_tokens, top_k, n_keep;
    float top_p, temperature, repeat_penalty, frequency_penalty, presence_penalty;
    int32_t mirostat;
    float mirostat_tau, mirostat_eta;
    bool skip_special_token;
#if FAMILY_B
    bool ignore_eos_token, is_async;
#else
    bool is_async;
    const char *img_start, *img_end, *img_content;
#endif
    Extend extend;
} Param;

typedef struct {
    const char *role;
    bool enable_thinking;
    int input_type;
    union { const char *prompt; char multimodal[FAMILY_B ? 192 : 48]; };
} Input;

typedef struct {
    int mode;
    void *lora, *prompt_cache;
#if FAMILY_B
    void *sampling;
    int keep_history;
    int32_t max_new_tokens;
#else
    int keep_history;
#endif
} Infer;

typedef struct {
    const char *text;
    int32_t token_id;
    struct { const float *values; int size, tokens; } hidden, logits;
    struct { float prefill_ms; int prefill_tokens; float generate_ms; int generate_tokens; float memory_mb; } perf;
} Result;

typedef int (*OnResult)(Result *, void *, int);
typedef struct { OnResult result; void *result_data, *tokenizer, *tokenizer_data, *embed, *embed_data; } Callbacks;

_Static_assert(sizeof(Extend) == 120 && offsetof(Extend, enabled_cpus_mask) == 8 && offsetof(Extend, reserved) == 14, "");
_Static_assert(sizeof(Param) == (FAMILY_B ? 184 : 208) && offsetof(Param, extend) == (FAMILY_B ? 60 : 88), "");
_Static_assert(offsetof(Param, temperature) == 28 && offsetof(Param, is_async) == (FAMILY_B ? 58 : 57), "");
_Static_assert(sizeof(Input) == (FAMILY_B ? 208 : 64) && offsetof(Input, prompt) == 16, "");
_Static_assert(sizeof(Infer) == (FAMILY_B ? 40 : 32) && offsetof(Infer, keep_history) == (FAMILY_B ? 32 : 24), "");
_Static_assert(sizeof(Result) == 72 && offsetof(Result, perf) == 48 && sizeof(Callbacks) == 48, "");

enum { NORMAL, WAITING, FINISH, ERROR };
static void *given_callback; /* Used only in run, so that a wrong family fails as late as it does on a board. */
static atomic_bool aborted;
static char fault[64], reply[4000];

static bool is(const char *name) { return strcmp(fault, name) == 0; }

static FILE *open_log(void) { return fopen(getenv("STAND_IN_LOG"), "a"); }

static void read_script(void) {
    FILE *script = fopen(getenv("STAND_IN_SCRIPT"), "r");
    if (fscanf(script, "%63s\n", fault) != 1) abort();
    reply[fread(reply, 1, sizeof reply - 1, script)] = 0;
    fclose(script);
}

/* The fake RKNN runtime takes the same lock, and a killed process gives it up. */
static int enter_npu(void) {
    int lock = open(getenv("STAND_IN_LOG"), O_RDONLY | O_CREAT, 0644);
    if (flock(lock, LOCK_EX | LOCK_NB)) {
        FILE *log = open_log();
        fputs("OVERLAP\n", log);
        fclose(log);
    }
    return lock;
}

Param rkllm_createDefaultParam(void) { return (Param){.n_keep = -1, .mirostat_tau = 5, .is_async = true}; }

int rkllm_init(void **handle, Param *p, void *callback) {
    int lock = enter_npu();
    read_script();
    FILE *log = open_log();
    fprintf(log, "init %s context=%d keep=%d temperature=%.1f tau=%.0f async=%d domain=%d cpus=%d mask=%x batch=%d\n",
            strrchr(p->model_path, '/') + 1, p->max_context_len, p->n_keep, p->temperature, p->mirostat_tau, p->is_async,
            p->extend.base_domain_id, p->extend.enabled_cpus_num, p->extend.enabled_cpus_mask, p->extend.n_batch);
    fclose(log);
    puts("I rkllm: noise on stdout");
    fflush(stdout);
    given_callback = callback;
    *handle = &aborted;
    close(lock);
    return is("init_fails") ? -1 : 0;
}

static void emit(const char *bytes, size_t count, int state) {
    static char buffer[16];
    OnResult callback = FAMILY_B ? ((Callbacks *)given_callback)->result : (OnResult)given_callback;
    Result result = {.text = bytes ? buffer : NULL};
    memset(buffer, 0, sizeof buffer);
    if (bytes) memcpy(buffer, bytes, count);
    if (callback(&result, NULL, state) != 0) abort();
    memset(buffer, '#', sizeof buffer - 1);
}

int rkllm_run(void *handle, Input *input, Infer *infer, void *data) {
    (void)data;
    Input whole = *input; /* Reads the whole structure, as the library may. */
    if (handle != &aborted || whole.input_type || infer->mode || infer->keep_history || strcmp(whole.role, "user")) abort();
    int lock = enter_npu();
    aborted = false;
    read_script();
    FILE *log = open_log();
    fprintf(log, "run %s\n", whole.prompt);
    fclose(log);
    if (is("segfault")) raise(SIGSEGV);
    while (is("hang")) pause();
    if (is("error_state")) emit(NULL, 0, ERROR);
    if (is("silent_error") || is("error_state")) return close(lock), is("silent_error") ? -1 : 0;
    for (size_t at = 0, left; (left = strlen(reply + at)) && !aborted; usleep(200)) {
        bool split = reply[at] & 0x80;
        size_t count = split ? 1 : left < 5 ? left : 5;
        /* Family A is made to put a part of a character in WAITING, and B to send WAITING with no text. */
        if (split && FAMILY_B) emit(NULL, 0, WAITING);
        emit(reply + at, count, split && !FAMILY_B ? WAITING : NORMAL);
        at += count;
    }
    while (is("endless") && !aborted) emit("on ", 3, NORMAL), usleep(200);
    if (!aborted) emit("", 0, NORMAL), emit(NULL, 0, FINISH);
    close(lock);
    return aborted ? -1 : 0;
}

int rkllm_abort(void *handle) { (void)handle; return aborted = true, 0; }
int rkllm_destroy(void *handle) { (void)handle; return 0; }

int rkllm_clear_kv_cache(void *handle, int keep, int *start, int *end) {
    if (handle != &aborted || keep || start || end) abort();
    FILE *log = open_log();
    fputs("clear\n", log);
    return fclose(log);
}
