#include "serve/http.h"

#include <gnutls/abstract.h>
#include <microhttpd.h>
#include <netdb.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/string.h"
#include "run/process_setup.h"
#include "serve/passwords.h"
#include "serve/web_config.h"

#define CLIENTS_MAX 128
/* It holds a request's line and headers, which are refused if they outgrow it. */
#define CLIENT_MEMORY_BYTES (32 * KIB)
#define FIRST_REQUEST_USEC (10 * USEC_PER_SEC)
/* From one answer to the end of the next: longer than any sensible scrape interval. */
#define NEXT_REQUEST_USEC (5 * USEC_PER_MINUTE)

/* What is known of one connection. The library's socket context points to it. */
typedef struct Client {
    Http *http;
    struct MHD_Connection *connection;
    uint64_t deadline_usec;
    WebSettings *handshake; /* whose credentials its session uses */
    bool was_admitted, is_suspended;
    uint64_t admitted_generation;
    char origin[ORIGIN_SIZE];
} Client;

struct Http {
    Pages *pages;
    WebWatch *watch;
    Passwords *passwords;
    struct MHD_Daemon *daemon;
    sd_event_source *activity, *timer; /* both run the library */
    Client *clients[CLIENTS_MAX];      /* the one that has been idle longest comes first */
    size_t client_count;
    uint64_t quiet_until_usec;
};

/* Clients that are refused must not be able to fill the log. */
#define COMPLAINT_INTERVAL_USEC USEC_PER_MINUTE

static void complain_of(const Client *client, const char *why) {
    uint64_t now = monotonic_usec();
    if (now < client->http->quiet_until_usec)
        return;
    client->http->quiet_until_usec = now + COMPLAINT_INTERVAL_USEC;
    log_warning("refused a client at %s: %s; further refusals go unlogged for a minute", client->origin, why);
}

static gnutls_session_t session_of(const Client *client) {
    return MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

/* Whether its certificate meets today's settings, which may be newer than its handshake. */
static bool client_is_admitted(Client *client) {
    const WebWatch *watch = client->http->watch;
    if (!web_watch_has_tls(watch) ||
        (client->was_admitted && client->admitted_generation == watch->generation))
        return true;
    Error error;
    client->was_admitted = tls_admit_client(&watch->settings->tls, session_of(client), &error) == 0;
    client->admitted_generation = watch->generation;
    if (!client->was_admitted)
        complain_of(client, error.message);
    return client->was_admitted;
}

/* The library has made the connection its session's pointer. */
static Client *client_of(gnutls_session_t session) {
    return MHD_get_connection_info(gnutls_session_get_ptr(session), MHD_CONNECTION_INFO_SOCKET_CONTEXT)
        ->socket_context;
}

/* In TLS 1.3, a handshake that fails at the client's signature never reaches on_certificate(). */
static int before_signature(gnutls_session_t session, UNUSED unsigned type, UNUSED unsigned when,
                            unsigned is_incoming, UNUSED const gnutls_datum_t *message) {
    Error error;
    if (is_incoming && tls_check_client_may_sign(session, &error) < 0)
        complain_of(client_of(session), error.message);
    return 0;
}

/* The library would send no alert. */
static int on_certificate(gnutls_session_t session) {
    if (client_is_admitted(client_of(session)))
        return 0;
    gnutls_alert_send(session, GNUTLS_AL_FATAL, GNUTLS_A_BAD_CERTIFICATE);
    return GNUTLS_E_CERTIFICATE_ERROR;
}

static int client_open(Client *client, Http *http, struct MHD_Connection *connection) {
    *client = (Client){http, connection};
    if (!http->watch->settings)
        return 0;
    const struct sockaddr *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    getnameinfo(peer, peer->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in),
                client->origin, sizeof client->origin, NULL, 0, NI_NUMERICHOST);
    if (!web_watch_has_tls(http->watch))
        return 0;

    web_watch_refresh(http->watch);
    client->handshake = web_settings_ref(http->watch->settings);
    gnutls_session_set_verify_function(session_of(client), on_certificate);
    gnutls_handshake_set_hook_function(session_of(client), GNUTLS_HANDSHAKE_CERTIFICATE_VERIFY,
                                       GNUTLS_HOOK_PRE, before_signature);
    return tls_prepare(&client->handshake->tls, session_of(client));
}

static void resume(void *data) {
    Client *client = data;
    client->is_suspended = false;
    MHD_resume_connection(client->connection);
    sd_event_source_set_time(client->http->timer, 0);
}

/* A suspended connection can't be closed. */
static void client_stop_waiting(Client *client) {
    if (!client->is_suspended)
        return;
    passwords_cancel(client->http->passwords, client);
    resume(client);
}

/* With LOGIN_PENDING the connection is suspended, and the library repeats the request's call later. */
static Login client_log_in(Client *client) {
    const Http *http = client->http;
    const WebSettings *settings = http->watch->settings;
    if (!settings || settings->user_count == 0)
        return LOGIN_ACCEPTED;
    char *password = NULL, *user = MHD_basic_auth_get_username_password(client->connection, &password);
    if (!user)
        return LOGIN_REFUSED;

    Login login = passwords_check(http->passwords, settings, user, password, client->origin, client);
    MHD_free(user);
    MHD_free(password);
    if (login == LOGIN_REFUSED)
        complain_of(client, "its name or password is wrong");
    if (login == LOGIN_PENDING) {
        client->is_suspended = true;
        MHD_suspend_connection(client->connection);
    }
    return login;
}

/* For a client that was admitted and has logged in: whether either took a password or a trusted certificate.
 */
static bool client_has_authenticated(const Client *client) {
    const WebSettings *settings = client->http->watch->settings;
    unsigned count = 0;
    if (web_watch_has_tls(client->http->watch) && settings->tls.verifies_clients)
        gnutls_certificate_get_peers(session_of(client), &count);
    return count > 0 || (settings && settings->user_count > 0);
}

/* Gives client_count for one that we have hung up on. */
static size_t index_of(const Http *http, const Client *client) {
    size_t index = 0;
    while (index < http->client_count && http->clients[index] != client)
        index++;
    return index;
}

static void forget_client(Http *http, const Client *client) {
    size_t index = index_of(http, client);
    if (index < http->client_count)
        ARRAY_REMOVE(http->clients, http->client_count, index);
}

/* The library then sees the socket end, and closes it. */
static void shut(struct MHD_Connection *connection) {
    shutdown(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, SHUT_RDWR);
}

static void hang_up(Http *http, Client *client) {
    shut(client->connection);
    client_stop_waiting(client);
    forget_client(http, client);
}

static void give_time(Http *http, Client *client, uint64_t usec) {
    forget_client(http, client);
    if (http->client_count == CLIENTS_MAX)
        hang_up(http, http->clients[0]);
    client->deadline_usec = monotonic_usec() + usec;
    http->clients[http->client_count++] = client;
}

static void on_connection(void *data, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event) {
    Http *http = data;
    Client *client = *context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = client = NEW(Client);
        if (client_open(client, http, connection) == 0)
            give_time(http, client, FIRST_REQUEST_USEC);
        else
            shut(connection);
    } else if (client) {
        forget_client(http, client);
        web_settings_unref(client->handshake);
        free(client);
    }
}

static enum MHD_Result answer(Http *http, Client *client, const char *path) {
    struct MHD_Connection *connection = client->connection;
    web_watch_refresh(http->watch);
    if (!client_is_admitted(client))
        return MHD_NO;

    Login login = pages_is_public(path) ? LOGIN_ACCEPTED : client_log_in(client);
    if (login == LOGIN_PENDING)
        return MHD_YES;
    if (login == LOGIN_FAILED)
        return pages_answer_plainly(http->pages, connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                                    "The password can't be checked now.");
    if (login == LOGIN_REFUSED)
        return pages_answer_plainly(http->pages, connection, MHD_HTTP_UNAUTHORIZED,
                                    "This takes a name and a password.");
    give_time(http, client, NEXT_REQUEST_USEC);
    return pages_answer(http->pages, connection, path, client_has_authenticated(client));
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, UNUSED const char *version, UNUSED const char *body,
                                  size_t *body_length, void **context) {
    Http *http = data;
    Client *client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!client || index_of(http, client) == http->client_count)
        return MHD_NO;
    if (!equal(method, MHD_HTTP_METHOD_GET) && !equal(method, MHD_HTTP_METHOD_HEAD))
        return pages_answer_plainly(http->pages, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                                    "Nothing here can be changed.");

    /* An answer before the request's end would close the connection. */
    if (!*context || *body_length > 0) {
        *context = http;
        *body_length = 0;
        return MHD_YES;
    }
    return answer(http, client, path);
}

static void run(Http *http) {
    uint64_t now = monotonic_usec(), wake_usec = USEC_NEVER;
    for (size_t i = http->client_count; i-- > 0;)
        if (http->clients[i]->deadline_usec <= now)
            hang_up(http, http->clients[i]);
    MHD_run(http->daemon);

    /* The library can have work left that no descriptor will announce. */
    MHD_UNSIGNED_LONG_LONG wait_msec;
    if (MHD_get_timeout(http->daemon, &wait_msec) == MHD_YES)
        wake_usec = now + wait_msec * USEC_PER_MSEC;
    FOR_EACH(client, http->clients, http->client_count) {
        wake_usec = MIN(wake_usec, (*client)->deadline_usec);
    }
    sd_event_source_set_time(http->timer, wake_usec);
}

static int on_activity(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events, void *http) {
    run(http);
    return 0;
}

static int on_timer(UNUSED sd_event_source *source, UNUSED uint64_t usec, void *http) {
    run(http);
    return 0;
}

void http_take_connection(void *data, int fd, const struct sockaddr *peer, socklen_t peer_length) {
    Http *http = data;
    /* It closes the descriptor if it fails. */
    MHD_add_connection(http->daemon, fd, peer, peer_length);
    run(http);
}

/* The library must be given a certificate or a way to find one, though each session gets ours instead. */
static int find_no_certificate(UNUSED gnutls_session_t session, UNUSED const gnutls_datum_t *authorities,
                               UNUSED int authority_count, UNUSED const gnutls_pk_algorithm_t *algorithms,
                               UNUSED int algorithm_count, UNUSED gnutls_pcert_st **chain,
                               UNUSED unsigned *chain_length, UNUSED gnutls_privkey_t *key) {
    return -1;
}

int http_new(sd_event *event, Pages *pages, WebWatch *web, Http **ret) {
    Http *http = NEW(Http);
    http->pages = pages;
    http->watch = web;
    http->timer = timer_new(event, USEC_NEVER, 1, on_timer, http);
    bool has_tls = web_watch_has_tls(web);
    unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | (has_tls ? MHD_USE_TLS : 0) |
                     (web->settings ? MHD_ALLOW_SUSPEND_RESUME : 0);
    /* Its own limit leaves room for those that we have hung up on, and that it has yet to close. */
    http->daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_request, http, MHD_OPTION_NOTIFY_CONNECTION,
                                    on_connection, http, MHD_OPTION_CONNECTION_LIMIT, 2u * CLIENTS_MAX,
                                    MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_MEMORY_BYTES,
                                    has_tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END,
                                    find_no_certificate, MHD_OPTION_END);
    int r = !http->daemon
                ? last_errno()
                : sd_event_add_io(event, &http->activity,
                                  MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                                  EPOLLIN, on_activity, http);
    if (r >= 0 && web->settings)
        r = passwords_new(event, resume, &http->passwords);
    if (r < 0) {
        http_free(http);
        return r;
    }
    *ret = http;
    return 0;
}

void http_free(Http *http) {
    if (!http)
        return;
    while (http->client_count > 0)
        hang_up(http, http->clients[0]);
    passwords_free(STEAL(http->passwords));
    sd_event_source_disable_unref(http->activity);
    sd_event_source_disable_unref(http->timer);
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    free(http);
}
