/* A stand-in for the API server, in plain HTTP on loopback. Sweeps fail none of its own calls. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* For printf, with a server's URL. */
#define KUBECONFIG_FORMAT                                                                                    \
    "{current-context: a, contexts: [{name: a, context: {cluster: a}}], "                                    \
    "clusters: [{name: a, cluster: {server: '%s'}}]}"

struct api_server {
    /* Given the whole request, on the server's thread. Returns the status code, a space and the body. */
    const char *(*answer)(const char *request);
    int fd;
    uint16_t port;
    pthread_t thread;
    char kubeconfig[32]; /* the path of one that leads here */
};

/* Only `answer` needs to be set. */
void api_server_start(struct api_server *server);
void api_server_stop(struct api_server *server);
