/* The gateway's life: set-up, confinement, the gate, the run, and its end. */
#pragma once

#include "gateway/gateway.h"

int gateway_serve(struct gateway *gateway, struct strings placeholders, struct error *err);
