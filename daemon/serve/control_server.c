#include "serve/control_server.h"

#include <malloc.h>
#include <sysexits.h>

#include "base/file.h"
#include "base/memory.h"
#include "output/report.h"
#include "run/control_message.h"

#define CLIENTS_MAX 128
/* Fewer, so that waiting triggers always leave room for `status`. */
#define TRIGGERS_MAX 64

struct ControlClient {
    ControlServer *server;
    sd_event_source *source; /* it owns the socket */
    RoundRequest *round;
    Request request;
    size_t received, sent;
    Text attached, reply;
};

static void client_free(ControlClient *client) {
    ControlServer *server = client->server;
    for (size_t i = server->client_count; i-- > 0;)
        if (server->clients[i] == client)
            ARRAY_REMOVE(server->clients, server->client_count, i);
    if (client->round)
        round_request_abandon(client->round);
    sd_event_source_disable_unref(client->source);
    text_clear(&client->attached);
    text_clear(&client->reply);
    free(client);
}

/* Frees the call once all is sent, or nobody listens. */
static void send_more(ControlClient *client) {
    ssize_t length = send(sd_event_source_get_io_fd(client->source), client->reply.data + client->sent,
                          client->reply.length - client->sent, MSG_NOSIGNAL);
    client->sent += (size_t)MAX(length, 0);
    if (client->sent == client->reply.length || (length < 0 && errno != EAGAIN)) {
        client_free(client);
        return;
    }
    sd_event_source_set_io_events(client->source, EPOLLOUT);
    sd_event_source_set_enabled(client->source, SD_EVENT_ON);
}

static void reply(ControlClient *client, int exit_status, bool is_complaint, const char *text) {
    ReplyHeader header = {MESSAGE_MAGIC, (uint32_t)exit_status, is_complaint, strlen(text)};
    text_add_bytes(&client->reply, (const char *)&header, sizeof header);
    text_add(&client->reply, text);
    send_more(client);
}

static void complain(ControlClient *client, int exit_status, const char *why) {
    reply(client, exit_status, true, why);
}

static void reply_with_report(ControlClient *client, View view) {
    AUTO(text_clear) Text text = {0};
    AUTO(report_clear)
    Report report = report_of(monitor_snapshot(client->server->monitor), view, wall_usec());
    int exit_status = report_write(&report, (Style){client->request.format, client->request.colour}, &text);
    malloc_trim(0); /* as after writing a page */
    reply(client, exit_status, false, text_string(&text));
}

static void answer_status(ControlClient *client, const Selection *gpus) {
    Monitor *monitor = client->server->monitor;
    View view = {.gpus = {gpus}};
    Error error;
    monitor_refresh_holds(monitor);
    const Snapshot *snapshot = monitor_snapshot(monitor);
    if (snapshot->gpu_count > 0 && view_check_names(&view, snapshot, gpus, &error) < 0)
        complain(client, EX_USAGE, error.message);
    else
        reply_with_report(client, view);
}

static void on_request_ended(void *data, const RoundRequestEnd *end) {
    ControlClient *client = data;
    client->round = NULL;
    if (end->was_interrupted)
        complain(client, EX_UNAVAILABLE, "the daemon is stopping");
    else if (end->misnamed)
        complain(client, EX_USAGE, end->misnamed->message);
    else
        reply_with_report(client, end->view);
}

static void answer_trigger(ControlClient *client, const Selection *gpus) {
    const ControlServer *server = client->server;
    RoundRequestSetup setup = {.gpus = gpus,
                               .has_when = client->request.has_when,
                               .when = client->request.when,
                               .is_prompt = true,
                               .ended = on_request_ended,
                               .data = client};
    size_t triggers = 0;
    FOR_EACH(other, server->clients, server->client_count) {
        triggers += (*other)->round != NULL;
    }

    Error error;
    if (config_find_schedule(monitor_config(server->monitor), client->request.subject, &setup.schedule,
                             &error) < 0)
        complain(client, EX_USAGE, error.message);
    else if (triggers >= TRIGGERS_MAX)
        complain(client, EX_TEMPFAIL, "too many triggered rounds are waiting already; try again later");
    else if (monitor_request_round(server->monitor, &setup, &client->round) < 0)
        complain(client, EX_UNAVAILABLE, "the daemon is stopping");
    else /* A caller that leaves keeps its place until its round is over, so that rounds can't pile up. */
        sd_event_source_set_enabled(client->source, SD_EVENT_OFF);
}

/* It turns away a command that has named another state folder. */
static bool is_about_own_state(ControlClient *client) {
    const char *named = client->request.state_folder;
    if (!named[0] || equal(named, folder_identity(client->server->owner->store.path).text))
        return true;
    complain(client, EX_NOINPUT, "the daemon has another state folder");
    return false;
}

static void answer_change_by_hand(ControlClient *client, const Selection *gpus) {
    if (!is_about_own_state(client))
        return;
    AUTO(text_clear) Text text = {0};
    Error error;
    StateOwner *owner = client->server->owner;
    int r = client->request.verb == VERB_FORGET
                ? owner_forget(owner, client->request.subject, gpus, &text, &error)
                : owner_mark_reset(owner, gpus, &text, &error);
    if (r < 0)
        complain(client, r == -EIO ? EX_CANTCREAT : EX_USAGE, error.message);
    else
        reply(client, EXIT_SUCCESS, false, text_string(&text));
}

static void answer_record(ControlClient *client, UNUSED const Selection *gpus) {
    if (!is_about_own_state(client))
        return;
    Error error;
    int r = owner_take_results(client->server->owner, &client->attached, instant_now(), &error);
    text_clear(&client->attached);
    malloc_trim(0);
    reply(client,
          r == -EBADMSG ? EX_PROTOCOL
          : r < 0       ? EX_CANTCREAT
                        : EXIT_SUCCESS,
          r < 0, r < 0 ? error.message : "");
}

static void answer_read_record(ControlClient *client, UNUSED const Selection *gpus) {
    if (!is_about_own_state(client))
        return;
    const StateOwner *owner = client->server->owner;
    AUTO(text_clear) Text text = {0};
    state_encode(&owner->judge.snapshot, NULL, owner->store.boot_id, &text);
    reply(client, EXIT_SUCCESS, false, text_string(&text));
}

/* Gives whether the caller is still there. */
static bool receive_bytes(ControlClient *client, int fd) {
    char chunk[8192];
    size_t head = sizeof client->request;
    bool is_in_head = client->received < head;
    ssize_t length =
        is_in_head
            ? recv(fd, (char *)&client->request + client->received, head - client->received, 0)
            : recv(fd, chunk, MIN(sizeof chunk, head + client->request.attached_bytes - client->received), 0);
    if (length > 0 && !is_in_head)
        text_add_bytes(&client->attached, chunk, (size_t)length);
    client->received += (size_t)MAX(length, 0);
    return length > 0 || (length < 0 && errno == EAGAIN);
}

static void receive_more(ControlClient *client, int fd) {
    static void (*const answers[VERB_COUNT])(ControlClient *, const Selection *) = {
        [VERB_STATUS] = answer_status,         [VERB_TRIGGER] = answer_trigger,
        [VERB_FORGET] = answer_change_by_hand, [VERB_MARK_RESET] = answer_change_by_hand,
        [VERB_RECORD] = answer_record,         [VERB_READ_RECORD] = answer_read_record};
    if (!receive_bytes(client, fd)) {
        client_free(client);
        return;
    }
    /* Another version's request may be shorter, and would wait for good. */
    bool is_foreign =
        client->received >= sizeof client->request.magic && client->request.magic != MESSAGE_MAGIC;
    if (client->received < sizeof client->request && !is_foreign)
        return;

    AUTO(selection_clear) Selection gpus = {0};
    Error error;
    if (request_check(&client->request, &gpus, &error) < 0)
        complain(client, EX_PROTOCOL, error.message);
    else if (client->received == sizeof client->request + client->request.attached_bytes)
        answers[client->request.verb](client, &gpus);
}

static int on_ready(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *data) {
    ControlClient *client = data;
    if (client->reply.length > 0)
        send_more(client);
    else
        receive_more(client, fd);
    return 0;
}

void control_server_take_connection(void *data, int fd, UNUSED const struct sockaddr *peer,
                                    UNUSED socklen_t peer_length) {
    ControlServer *server = data;
    for (size_t i = 0; server->client_count == CLIENTS_MAX; i++)
        if (!server->clients[i]->round)
            client_free(server->clients[i]);

    AUTO_FREE ControlClient *client = NEW(ControlClient);
    if (sd_event_add_io(server->event, &client->source, fd, EPOLLIN, on_ready, client) < 0) {
        close(fd);
        return;
    }
    sd_event_source_set_io_fd_own(client->source, true);
    client->server = server;
    *ARRAY_APPEND(server->clients, server->client_count) = STEAL(client);
}

void control_server_close(ControlServer *server) {
    while (server->client_count > 0)
        client_free(server->clients[0]);
    free(STEAL(server->clients));
}
