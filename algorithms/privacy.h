/*
 * Node-level differential privacy: its settings, and what rounds cost.
 *
 * A round is the Gaussian mechanism on a Poisson sample of the nodes. Its Renyi divergence (Mironov
 * et al., arXiv 1908.10530) adds up over rounds at each order, and becomes an epsilon by Theorem 21
 * of Balle et al. (arXiv 1905.09982) at whichever order gives the least.
 */
#ifndef FM_ALGORITHMS_PRIVACY_H
#define FM_ALGORITHMS_PRIVACY_H

#include "base/options.h"

typedef struct fm_privacy {
    double clip;
    double noise;
    double delta;
    double budget;
} fm_privacy;

extern const fm_option fm_privacy_options[];

static inline bool fm_privacy_is_on(const fm_privacy *privacy)
{
    return privacy->clip > 0;
}

/* Refuses settings that are each in range, and wrong together. */
FM_CHECKED fm_status fm_privacy_check(const fm_privacy *privacy, fm_error *error);

enum {
    FM_ORDERS = 160
};

typedef struct fm_accountant {
    double delta;
    double divergences[FM_ORDERS]; /* of one round */
} fm_accountant;

/* `chance` is that of each node to be drawn. */
fm_accountant fm_accountant_of(const fm_privacy *privacy, double chance);

/* Above 0 after any round. */
double fm_accountant_epsilon(const fm_accountant *accountant, size_t rounds);

/* The most rounds, up to `rounds`, that stay within `budget`. */
size_t fm_accountant_rounds(const fm_accountant *accountant, double budget, size_t rounds);

/* Of one round, at an order above 1. */
double fm_privacy_divergence(double order, double chance, double noise);

#endif
