/* Lists, watch events, folders, and the reader's own calls. */
#include <string.h>
#include <unistd.h>

#include "base/common.h"
#include "tests/kube/manifest/steps.h"

#define BARE(name) "{metadata: {name: " name "}, spec: " SPEC("") "}"
#define IN_STATE(name, status) OBJECT("Pod", name, "spec: " SPEC("") ", status: {" status "}")
#define CLASS OBJECT("DeviceClass", "gpu", "apiVersion: resource.k8s.io/v1, spec: {}")

static berth_status add(berth_reader *reader, const char *text, berth_error *error)
{
    return berth_reader_add_text(reader, "f", text, strlen(text), error);
}

static void lists_of_every_form_are_unwrapped_in_order(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "{items: [" POD("a") ", " POD("b") "], kind: List}",
        "{kind: PodList, items: [" BARE("a") ", " BARE("b") "]}",
        "{items: [" BARE("a") ", null, " BARE("b") "], kind: PodList}",
        "{kind: List, items: [{kind: PodList, items: [" BARE("a") "]}, " POD("b") "]}",
        "[" POD("a") ", " EVENT("ADDED", POD("b")) "]" THEN "{kind: List, items: null}",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(steps_of(forms[i]), "+a +b");
}

static void a_pod_can_be_admitted_deleted_and_admitted_again(void **state)
{
    (void)state;
    assert_string_equal(steps_of(POD("a") THEN EVENT("DELETED", OBJECT("Pod", "a", "")) THEN POD("a")),
                        "+a -a +a");
    assert_string_equal(logged(), "");
    assert_string_equal(steps_of(EVENT("DELETED", POD("a, namespace: n1"))), "-n1/a");
}

static void a_repeated_pod_gets_a_decision_and_a_warning(void **state)
{
    (void)state;
    assert_string_equal(steps_of(POD("a") THEN POD("a")), "+a +a");
    assert_contains(logged(), "f:3: pod default/a is given again");
}

static void a_watch_admits_a_pod_once_and_removes_it_when_it_finishes(void **state)
{
    (void)state;
    assert_string_equal(steps_of(EVENT("ADDED", POD("a"))
                                     THEN EVENT("MODIFIED", IN_STATE("a", "phase: Running"))
                                         THEN EVENT("BOOKMARK", "{}") THEN EVENT("MODIFIED", POD("b"))
                                             THEN EVENT("MODIFIED", IN_STATE("a", "phase: Succeeded"))),
                        "+a +b -a");
    assert_string_equal(steps_of(EVENT("ADDED", POD("a, uid: u1")) THEN EVENT("ADDED", POD("a, uid: u2"))),
                        "+a -a +a");
    assert_contains(steps_of(EVENT("deleted", POD("a"))), "ADDED, MODIFIED or DELETED");
}

static void a_finished_pod_is_skipped_but_a_rejected_one_is_admitted_afresh(void **state)
{
    (void)state;
    assert_string_equal(steps_of(IN_STATE("a", "phase: Failed, reason: Evicted")), "");
    assert_contains(logged(), "note: f: skipped pod default/a, which has finished");
    const berth_pod *pod = first_pod(IN_STATE("a", "phase: Failed, reason: OutOfcpu"));
    assert_string_equal(berth_pod_describe(pod)->kubelet_reason, "OutOfcpu");
    pod = first_pod(EVENT("ADDED", POD("a")) THEN EVENT("MODIFIED", POD("a"))
                        THEN EVENT("MODIFIED", IN_STATE("a", "phase: Failed, reason: SMTAlignmentError")));
    assert_string_equal(berth_pod_describe(pod)->kubelet_reason, "SMTAlignmentError");
}

static void generated_names_differ(void **state)
{
    (void)state;
    assert_string_equal(steps_of("[&p {kind: Pod, metadata: {generateName: a-}, spec: " SPEC("") "}, *p]"),
                        "+a-00000 +a-00001");
}

static void dra_objects_are_applied_and_retracted_in_their_turn(void **state)
{
    (void)state;
    assert_string_equal(
        steps_of(CLASS THEN POD("a") THEN EVENT("MODIFIED", CLASS) THEN EVENT("DELETED", CLASS)),
        "apply +a apply retract");
    assert_string_equal(steps_of("{apiVersion: resource.k8s.io/v1, items: [{metadata: {name: a}, spec: {}}, "
                                 "{metadata: {name: b}, spec: {}}], kind: DeviceClassList}"),
                        "apply apply");
}

static void other_kinds_are_skipped_with_a_count(void **state)
{
    (void)state;
    assert_string_equal(steps_of("[{kind: Service}, {kind: Secret, type: Opaque}, {kind: Service}]"), "");
    assert_string_equal(logged(),
                        "note: skipped 3 objects with no bearing on admission: 2 Service, 1 Secret\n");
}

static void text_that_is_no_manifest_gets_advice(void **state)
{
    (void)state;
    assert_contains(steps_of("NAME   READY   STATUS\nweb-0  1/1     Running\n"), "-o yaml");
    assert_contains(steps_of("Name:         web-0\nNamespace:    default\n"), "kubectl describe");
    assert_contains(steps_of("kind: Pod\nmetadata:\n  name: {{ .Release.Name }}-web\n"), "helm template");
    assert_contains(steps_of("{kind: ' Pod '}"), "is not a kind");
    assert_contains(steps_of("kind:\xc2\xa0Pod"), "no-break space");
    assert_contains(steps_of("// export\n{}"), "JSON has no comments");
    assert_contains(steps_of("Kind: Pod\nmetadata: {name: a}"), "has no kind");
    assert_contains(logged(), "did you mean \"kind\"?");
}

static void a_misspelt_group_gets_a_warning_and_another_group_none(void **state)
{
    (void)state;
    steps_of("{apiVersion: node.k8.io/v1, kind: RuntimeClass, metadata: {name: a}}");
    assert_contains(logged(), "did you mean \"node.k8s.io\"?");
    steps_of("{apiVersion: storage.k8s.oi/v1, kind: CSIDriver, metadata: {name: a}}");
    assert_contains(logged(), "did you mean \"storage.k8s.io\"?");
    steps_of("{apiVersion: example.com/v1, kind: VirtualMachine, metadata: {name: a}}");
    assert_null(strstr(logged(), "kubevirt.io"));
}

static void a_failed_call_adds_nothing(void **state)
{
    (void)state;
    berth_reader *reader = fresh_reader();
    assert_ok(add(reader, POD("a"), &error));
    assert_refused(add(reader, EVENT("ADDED", POD("b")) THEN CLASS THEN "kind: Pod", &error), "f:5:");
    assert_ok(add(reader, EVENT("ADDED", POD("b")), &error));
    assert_string_equal(steps_left(reader), "+a +b");
}

static void a_rewind_gives_the_same_steps_without_the_same_warnings(void **state)
{
    (void)state;
    berth_reader *reader = fresh_reader();
    assert_ok(berth_reader_add_path(reader, source_path("examples/pods/dpdk.yaml"), &error));
    assert_ok(
        add(reader, OBJECT("Pod", "a", "spec: {runtimeClassName: x, containers: [{name: c}]}"), &error));
    const char *expected = "+telco/forwarder[cpu=8 example.com/nic=2 hugepages-1Gi=4Gi memory=4Gi] +a";
    assert_string_equal(steps_left(reader), expected);
    size_t log_length = strlen(logged());
    berth_reader_rewind(reader);
    assert_string_equal(steps_left(reader), expected);
    assert_int_equal(strlen(logged()), log_length);
}

static void a_folder_is_read_in_order_and_owners_leave_the_count_to_their_pods(void **state)
{
    (void)state;
    berth_reader *reader = fresh_reader();
    assert_ok(berth_reader_add_path(reader, source_path("tests/kube/manifest/cluster"), &error));
    assert_int_equal(berth_reader_pod_count(reader), 3);
    assert_string_equal(steps_left(reader),
                        "+shop/web-5d9c-x2k4p[cpu=2 memory=1Gi] +tune-pytorchjob-master-0[cpu=1250m] "
                        "+tune-pytorchjob-worker-0[cpu=4]");
    assert_contains(logged(), "Deployment/shop/web adds no pods");
    assert_contains(logged(), "1 without a kind");
    assert_null(strstr(logged(), "warning"));
    assert_refused(berth_reader_add_path(reader, source_path("include"), &error),
                   "has no .yaml, .yml or .json file");
    assert_ok(berth_reader_add_path(reader, "/dev/null", &error));
    assert_contains(logged(), "warning: /dev/null: holds no document");
    assert_refused(berth_reader_add_path(reader, "absent.yaml", &error), "absent.yaml: No such file");
}

static void a_dash_is_standard_input(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "kind: Pod", 9), 9);
    assert_true(close(ends[1]) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    assert_refused(berth_reader_add_path(fresh_reader(), "-", &error),
                   "standard input:1: metadata.name is missing");
}

static void what_helm_prints_around_manifests_is_passed_over(void **state)
{
    (void)state;
    assert_string_equal(steps_of("Pulled: example.com/chart:1\nDigest: sha256:ab" THEN POD("a") THEN "{}"),
                        "+a");
    assert_contains(steps_of("Pulled: x\nspec: {}"), "has no kind");
}

static void an_openshift_template_is_not_passed_over_in_silence(void **state)
{
    (void)state;
    assert_string_equal(
        steps_of(OBJECT("Template", "t", "apiVersion: template.openshift.io/v1, objects: [" POD("a") "]")),
        "");
    assert_contains(logged(), "oc process");
}

static void each_part_of_a_resources_domain_is_checked(void **state)
{
    (void)state;
    assert_contains(steps_of(OBJECT("Pod", "a", "spec: " SPEC("example..com/gpu: 1"))), "before the slash");
}

static void a_late_event_for_an_old_uid_makes_no_step(void **state)
{
    (void)state;
    assert_string_equal(steps_of(EVENT("ADDED", POD("a, uid: u2")) THEN EVENT("MODIFIED", POD("a, uid: u1"))
                                     THEN EVENT("DELETED", POD("a, uid: u1"))),
                        "+a");
    assert_contains(logged(), "ignored default/a with the UID u1");
}

static void an_events_pod_needs_no_kind(void **state)
{
    (void)state;
    assert_string_equal(steps_of(EVENT("ADDED", BARE("a")) THEN EVENT("DELETED", "{metadata: {name: a}}")),
                        "+a -a");
}

static void a_file_that_is_meant_for_another_place_gets_a_warning(void **state)
{
    (void)state;
    assert_string_equal(steps_of("kind: KubeletConfiguration" THEN "kind: Kustomization"), "");
    assert_contains(logged(), "give it as the policy");
    assert_contains(logged(), "kubectl kustomize");
}

static void a_slip_in_a_storage_kind_is_refused_where_volumes_count(void **state)
{
    (void)state;
    static const char text[] = OBJECT("CsiDriver", "disk.example.com", "spec: {}");
    berth_error error = BERTH_ERROR_INIT;
    assert_string_equal(steps_of(text), "");
    berth_reader *reader = fresh_reader();
    berth_reader_take_volumes(reader);
    assert_int_equal(add(reader, text, &error), BERTH_BAD_INPUT);
    assert_contains(error.message, "did you mean \"CSIDriver\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_of_every_form_are_unwrapped_in_order),
        cmocka_unit_test(a_pod_can_be_admitted_deleted_and_admitted_again),
        cmocka_unit_test(a_repeated_pod_gets_a_decision_and_a_warning),
        cmocka_unit_test(a_watch_admits_a_pod_once_and_removes_it_when_it_finishes),
        cmocka_unit_test(a_finished_pod_is_skipped_but_a_rejected_one_is_admitted_afresh),
        cmocka_unit_test(generated_names_differ),
        cmocka_unit_test(dra_objects_are_applied_and_retracted_in_their_turn),
        cmocka_unit_test(other_kinds_are_skipped_with_a_count),
        cmocka_unit_test(a_slip_in_a_storage_kind_is_refused_where_volumes_count),
        cmocka_unit_test(text_that_is_no_manifest_gets_advice),
        cmocka_unit_test(a_misspelt_group_gets_a_warning_and_another_group_none),
        cmocka_unit_test(a_failed_call_adds_nothing),
        cmocka_unit_test(a_rewind_gives_the_same_steps_without_the_same_warnings),
        cmocka_unit_test(a_folder_is_read_in_order_and_owners_leave_the_count_to_their_pods),
        cmocka_unit_test(a_dash_is_standard_input),
        cmocka_unit_test(what_helm_prints_around_manifests_is_passed_over),
        cmocka_unit_test(an_openshift_template_is_not_passed_over_in_silence),
        cmocka_unit_test(each_part_of_a_resources_domain_is_checked),
        cmocka_unit_test(a_late_event_for_an_old_uid_makes_no_step),
        cmocka_unit_test(an_events_pod_needs_no_kind),
        cmocka_unit_test(a_file_that_is_meant_for_another_place_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
