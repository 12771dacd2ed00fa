/* ttrpc, the multiplexer and NRI's messages, against traffic that was recorded from a runtime. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/document/document.h"
#include "rpc/nri.pb-c.h"
#include "rpc/ttrpc/message.h"
#include "tests/support/check.h"

struct transcript {
    struct multiplexer directions[2];
    const ProtobufCMethodDescriptor *open[2]; /* by connection: the call that awaits its response */
    size_t piece;                             /* how many bytes arrive at a time */
    size_t messages;
};

#define EXPECT(...)                                                                                          \
    do {                                                                                                     \
        char words[200];                                                                                     \
        snprintf(words, sizeof words, __VA_ARGS__);                                                          \
        assert_contains(note, words);                                                                        \
    } while (0)

static void check_resources(const char *note, const Nri__Resources *resources)
{
    const Nri__Cpu *cpu = resources->cpu;
    if (cpu->shares)
        EXPECT("shares=%" PRId64, cpu->shares->value);
    if (cpu->quota)
        EXPECT("quota=%" PRId64, cpu->quota->value);
    if (*cpu->cpus)
        EXPECT("cpus=%s", cpu->cpus);
    if (*cpu->mems)
        EXPECT("mems=%s", cpu->mems);
    assert_true(cpu->shares || *cpu->cpus);
}

static void check_subjects(const char *note, const Nri__Pod *pod, const Nri__Container *container)
{
    EXPECT("pod %s", pod->id);
    assert_int_equal(strlen(pod->uid), 36);
    assert_string_equal(pod->namespace_, "demo");
    assert_string_equal(pod->annotations[0]->key, "kubernetes.io/config.source");
    assert_contains(pod->os->cgroup_parent, "kubepods");
    assert_non_null(pod->os->pod_resources->cpu->shares);
    assert_int_equal(container != NULL, strstr(note, "container ctr") != NULL);
    if (!container)
        return;
    EXPECT("container %s state=%d", container->id, (int)container->state);
    assert_string_equal(container->pod_sandbox_id, pod->id);
    check_resources(note, container->os->resources);
}

static void check_updates(const char *note, Nri__Update *const *updates, size_t count)
{
    assert_int_equal(count > 0, strstr(note, "update ctr") != NULL);
    for (size_t i = 0; i < count; i++) {
        EXPECT("update %s", updates[i]->container_id);
        check_resources(note, updates[i]->os->resources);
        assert_int_equal(updates[i]->ignore_failure, strstr(note, "ignore_failure") != NULL);
    }
}

static void check_listing(const char *note, const Nri__Listing *listing)
{
    EXPECT("%zu pods (%s", listing->n_pods, listing->pods[0]->id);
    EXPECT("%zu containers (%s", listing->n_containers, listing->containers[0]->id);
    assert_int_equal(listing->more, strstr(note, "more=1") != NULL);
}

static void check_payload(const char *note, const ProtobufCMessage *payload)
{
    const ProtobufCMessageDescriptor *type = payload->descriptor;
    if (type == &nri__registration__descriptor) {
        const Nri__Registration *it = (const void *)payload;
        EXPECT("plugin_name=%s; plugin_idx=%s; nri_version=%s", it->plugin_name, it->plugin_idx,
               it->nri_version);
    } else if (type == &nri__configuration__descriptor) {
        const Nri__Configuration *it = (const void *)payload;
        EXPECT("runtime_name=%s; runtime_version=%s; registration_timeout=%" PRId64
               "; request_timeout=%" PRId64,
               it->runtime_name, it->runtime_version, it->registration_timeout, it->request_timeout);
        assert_int_equal(*it->nri_version != 0, strstr(note, "nri_version") != NULL);
    } else if (type == &nri__subscription__descriptor) {
        EXPECT("events=%#x", (unsigned)((const Nri__Subscription *)payload)->events);
    } else if (type == &nri__listing__descriptor) {
        check_listing(note, (const void *)payload);
    } else if (type == &nri__listing_answer__descriptor) {
        const Nri__ListingAnswer *it = (const void *)payload;
        assert_int_equal(it->more, strstr(note, "more=1") != NULL);
        check_updates(note, it->updates, it->n_updates);
    } else if (type == &nri__event__descriptor) {
        const Nri__Event *it = (const void *)payload;
        check_subjects(note, it->pod, it->container);
        if (strstr(note, "; resources"))
            check_resources(strstr(note, "; resources"), it->resources);
    } else if (type == &nri__numbered_event__descriptor) {
        const Nri__NumberedEvent *it = (const void *)payload;
        EXPECT("event=%d;", it->event);
        check_subjects(note, it->pod, it->container);
    } else if (type == &nri__sandbox_update__descriptor) {
        check_resources(note, ((const Nri__SandboxUpdate *)payload)->resources);
    } else if (type == &nri__creation_answer__descriptor) {
        const Nri__CreationAnswer *it = (const void *)payload;
        check_resources(note, it->adjustment->os->resources);
        EXPECT("annotations %s=%s", it->adjustment->annotations[0]->key,
               it->adjustment->annotations[0]->value);
        EXPECT("env %s=%s", it->adjustment->env[0]->key, it->adjustment->env[0]->value);
        check_updates(note, it->updates, it->n_updates);
    } else if (type == &nri__updates__descriptor) {
        const Nri__Updates *it = (const void *)payload;
        check_updates(note, it->updates, it->n_updates);
    } else {
        EXPECT(": empty");
    }
}

static void check_message(struct transcript *transcript, const struct ttrpc_message *message,
                          const char *note, struct arena *arena)
{
    const ProtobufCMethodDescriptor **method = &transcript->open[message->connection - 1];
    const Ttrpc__Request *request = message->request;
    bool to_plugin = message->connection == MUX_PLUGIN;
    if (request) {
        assert_string_equal(request->service,
                            to_plugin ? "nri.pkg.api.v1alpha1.Plugin" : "nri.pkg.api.v1alpha1.Runtime");
        *method = protobuf_c_service_descriptor_get_method_by_name(
            to_plugin ? &nri__plugin__descriptor : &nri__runtime__descriptor, request->method);
    }
    assert_non_null(*method);
    EXPECT("conn %d stream %" PRIu32 " ", (int)message->connection, message->stream);
    EXPECT("%s %s:", request ? "request" : "response", (*method)->name);
    transcript->messages++;
    if (!request && message->response->status) {
        EXPECT("error %d \"%s\"", message->response->status->code, message->response->status->message);
        return;
    }
    ProtobufCBinaryData bytes = request ? request->payload : message->response->payload;
    ProtobufCMessage *payload;
    assert_ok(proto_unpack(arena, request ? (*method)->input : (*method)->output, bytes.data, bytes.len,
                           &payload, &error));
    check_payload(note, payload);
}

static berth_status play_line(void *context, const struct doc_node *line)
{
    struct transcript *transcript = context;
    CLEANUP(arena_free) struct arena arena = {0};
    const char *hex = doc_get(line, "hex")->text, *note = doc_get(line, "note")->text;
    bool from_plugin = strcmp(doc_get(line, "direction")->text, "plugin-to-runtime") == 0;
    size_t length = strlen(hex) / 2;
    uint8_t *bytes = arena_alloc(&arena, length);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);

    struct multiplexer *mux = &transcript->directions[from_plugin];
    struct ttrpc_message message;
    for (size_t done = 0; done < length; done += transcript->piece) {
        assert_int_equal(ttrpc_take(mux, &arena, &message, NULL), BERTH_NOT_FOUND);
        assert_true(mux_receive(mux, bytes + done, MIN(transcript->piece, length - done)));
    }
    if (strstr(note, "goes on in the next frame"))
        return BERTH_OK;
    assert_ok(ttrpc_take(mux, &arena, &message, &error));
    check_message(transcript, &message, note, &arena);

    CLEANUP(text_free) struct text again = {0};
    assert_ok(ttrpc_put(&again, &message, NULL, &arena, &error));
    assert_true(again.length >= length);
    assert_memory_equal(again.data + again.length - length, bytes, length);
    return BERTH_OK;
}

static void play(const char *name, size_t messages)
{
    const char *path = shared_path(name);
    CLEANUP(freep) char *text = NULL;
    size_t length;
    assert_ok(doc_read_file(path, &text, &length, &error));
    for (size_t piece = 1; piece < 100000; piece *= 13) {
        struct transcript transcript = {.piece = piece};
        assert_ok(doc_parse_each(&(struct doc_source){path, .error = &error}, text, length, play_line,
                                 &transcript));
        assert_int_equal(transcript.messages, messages);
        mux_free(&transcript.directions[0]);
        mux_free(&transcript.directions[1]);
    }
}

static void both_transcripts_decode_and_encode_to_the_same_bytes(void **state)
{
    (void)state;
    play("samples/nri/0.8.jsonl", 50);
    play("samples/nri/0.12.jsonl", 54);
}

static berth_status put_response(struct text *out, size_t size, struct arena *arena, berth_error *error)
{
    Ttrpc__Response response = TTRPC__RESPONSE__INIT;
    response.payload = (ProtobufCBinaryData){size, arena_zeroed(arena, size, 1)};
    return ttrpc_put(out, &(struct ttrpc_message){MUX_PLUGIN, 7, .response = &response}, NULL, arena, error);
}

static void a_long_message_is_sent_in_frames_of_at_most_4096_bytes(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(text_free) struct text out = {0};
    CLEANUP(mux_free) struct multiplexer mux = {0};
    assert_ok(put_response(&out, 10000, &arena, &error));
    assert_memory_equal(out.data, "\0\0\0\1\0\0\x10\0", 8);
    assert_memory_equal(out.data + 8 + 4096, "\0\0\0\1\0\0\x10\0", 8);
    struct ttrpc_message message;
    assert_true(mux_receive(&mux, out.data, out.length));
    assert_ok(ttrpc_take(&mux, &arena, &message, &error));
    assert_int_equal(message.stream, 7);
    assert_int_equal(message.response->payload.len, 10000);
}

static void a_message_over_four_mebibytes_is_refused_both_ways(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(text_free) struct text out = {0};
    CLEANUP(mux_free) struct multiplexer mux = {0};
    assert_refused(put_response(&out, TTRPC_MAX_MESSAGE, &arena, &error), "over ttrpc's limit");
    assert_int_equal(out.length, 0);
    struct ttrpc_message message;
    assert_true(mux_receive(&mux, "\0\0\0\1\0\0\0\12\0\x40\0\1\0\0\0\1\1\0", 18));
    assert_refused(ttrpc_take(&mux, &arena, &message, &error), "4194305 bytes is over");
}

static void empty_frames_and_those_of_other_connections_are_skipped(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(text_free) struct text out = {0};
    CLEANUP(mux_free) struct multiplexer mux = {0};
    text_append(&out, "\0\0\0\1\0\0\0\0\0\0\0\11\0\0\0\2no", 18);
    assert_ok(put_response(&out, 3, &arena, &error));
    struct ttrpc_message message;
    assert_true(mux_receive(&mux, out.data, out.length));
    assert_ok(ttrpc_take(&mux, &arena, &message, &error));
    assert_int_equal(message.response->payload.len, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_transcripts_decode_and_encode_to_the_same_bytes),
        cmocka_unit_test(a_long_message_is_sent_in_frames_of_at_most_4096_bytes),
        cmocka_unit_test(a_message_over_four_mebibytes_is_refused_both_ways),
        cmocka_unit_test(empty_frames_and_those_of_other_connections_are_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
