// What any file of a program may use on the host. It is included first, and the vendor's headers are left empty.
#pragma once

// Nearly every program names these, so they are parsed once.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iomanip>
#include <iterator>

#include "../host/host.h"
#include "acl.h"
