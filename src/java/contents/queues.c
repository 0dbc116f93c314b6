/* Reads queues and deques. None of them can hold null. */
#include "java/contents/walk.h"

/* Only a queue's own methods take its lock, and they may have moved some elements but not others.
 */
static void require_unlocked(struct js_reader *reader, const struct js_object *queue)
{
    struct js_object lock, sync;
    if (js_object_has(queue, "lock") && js_need_field(reader, queue, "lock", &lock) &&
        js_need_field(reader, &lock, "sync", &sync) && js_get_integer(reader, &sync, "state"))
        js_refuse(reader, "a thread holds its lock, and may be changing it");
}

static void read_array_deque(struct js_reader *reader, const struct js_object *deque,
                             const struct js_known_class *)
{
    struct js_object array;
    size_t head = js_get_integer(reader, deque, "head");
    size_t tail = js_get_integer(reader, deque, "tail");
    if (!js_need_array(reader, deque, "elements", &array) ||
        !js_require_settled(reader, head < array.count && tail < array.count))
        return;
    /* A deque that is about to grow is full, yet its head and tail are equal as if it were empty.
     */
    js_require_settled(reader, js_is_null(js_object_member(&array, tail)));
    reader->forbids_null = true;
    js_walk_array(reader, &array, (int64_t)head,
                  (int64_t)((tail + array.count - head) % array.count));
}

static void read_array_queue(struct js_reader *reader, const struct js_object *queue,
                             const struct js_known_class *)
{
    struct js_object array;
    require_unlocked(reader, queue);
    reader->forbids_null = true;
    if (js_need_array(reader, queue, "items", &array))
        js_walk_array(reader, &array, js_get_integer(reader, queue, "takeIndex"),
                      js_get_integer(reader, queue, "count"));
}

/* The iterator of a priority queue goes through the heap's array, and does not sort. */
static void read_heap(struct js_reader *reader, const struct js_object *queue,
                      const struct js_known_class *known)
{
    require_unlocked(reader, queue);
    reader->forbids_null = true;
    js_read_array(reader, queue, known);
}

static void read_delay_queue(struct js_reader *reader, const struct js_object *queue,
                             const struct js_known_class *known)
{
    require_unlocked(reader, queue);
    js_read_view(reader, queue, known);
}

/* The head of a LinkedBlockingQueue is a node with no item. */
static void read_blocking_queue(struct js_reader *reader, const struct js_object *queue,
                                const struct js_known_class *)
{
    struct js_object count, node;
    if (!js_need_field(reader, queue, "count", &count) ||
        !js_need_field(reader, queue, "head", &node))
        return;
    int64_t size = js_get_integer(reader, &count, "value");
    reader->forbids_null = true;
    js_begin_walk(reader, false, size);
    while (
        js_wants_more(reader) && js_follow_field(reader, &node, "next", &node) &&
        js_require_settled(reader, !js_is_same_object(js_get(&node, "next"), js_value_of(&node))))
        js_visit(reader, js_get(&node, "item"));
    js_end_walk(reader, size);
}

static void read_blocking_deque(struct js_reader *reader, const struct js_object *deque,
                                const struct js_known_class *)
{
    static const struct js_links links = {"count", {"first", "last"}, {"next", "prev"}};
    reader->forbids_null = true;
    js_walk_links(reader, deque, &links, false);
}

/*
 * In a lock-free queue, a node whose item has been taken may stay linked. A LinkedTransferQueue
 * also has nodes for the consumers that wait.
 */
static void walk_lock_free(struct js_reader *reader, struct js_object node, const char *link)
{
    struct js_chain chain = {};
    js_begin_count(reader, false);
    do {
        struct jitscope_value item = js_get(&node, "item");
        bool is_data = !js_object_has(&node, "isData") || js_get_integer(reader, &node, "isData");
        if (is_data && !js_is_null(item) && !js_is_same_object(item, js_value_of(&node)))
            js_visit(reader, item);
    } while (js_wants_more(reader) && js_follow_chain(reader, &chain, js_get(&node, link), &node));
    js_end_count(reader);
}

static void read_lock_free_queue(struct js_reader *reader, const struct js_object *queue,
                                 const struct js_known_class *known)
{
    struct js_object head;
    if (js_follow_field(reader, queue, "head", &head))
        walk_lock_free(reader, head, "next");
    else
        js_read_empty(reader, queue, known);
}

/* The head and the tail may lag behind the true ends. */
static void read_lock_free_deque(struct js_reader *reader, const struct js_object *deque,
                                 const struct js_known_class *)
{
    bool back = reader->is_reversed;
    struct js_object end, further;
    if (!js_need_field(reader, deque, back ? "tail" : "head", &end))
        return;
    struct js_chain chain = {};
    while (js_follow_chain(reader, &chain, js_get(&end, back ? "next" : "prev"), &further))
        end = further;
    walk_lock_free(reader, end, back ? "prev" : "next");
}

const struct js_known_class js_queue_classes[] = {
    {"util.ArrayDeque", read_array_deque, .role = JS_QUEUE},
    {"util.PriorityQueue", read_heap, JS_QUEUE, "queue", .second_field = "size"},
    {"util.concurrent.PriorityBlockingQueue", read_heap, JS_QUEUE, "queue", .second_field = "size"},
    {"util.concurrent.*$DelayedWorkQueue", read_heap, JS_QUEUE, "queue", .second_field = "size"},
    {"util.concurrent.DelayQueue", read_delay_queue, JS_QUEUE, .field = "q"},
    {"util.concurrent.ArrayBlockingQueue", read_array_queue, .role = JS_QUEUE},
    {"util.concurrent.LinkedBlockingQueue", read_blocking_queue, .role = JS_QUEUE},
    {"util.concurrent.LinkedBlockingDeque", read_blocking_deque, .role = JS_QUEUE},
    {"util.concurrent.ConcurrentLinkedQueue", read_lock_free_queue, .role = JS_QUEUE},
    {"util.concurrent.LinkedTransferQueue", read_lock_free_queue, .role = JS_QUEUE},
    {"util.concurrent.ConcurrentLinkedDeque", read_lock_free_deque, .role = JS_QUEUE},
    {"util.concurrent.SynchronousQueue", js_read_empty, .role = JS_QUEUE},
    {},
};
