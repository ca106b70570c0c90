/* All of libfedmeme. docs/extending.md is the guide. */
#ifndef FEDMEME_FEDMEME_H
#define FEDMEME_FEDMEME_H

#include <fedmeme/algorithm.h>
#include <fedmeme/simulation.h>
#include <fedmeme/trained.h>
#include <fedmeme/version.h>

#endif
