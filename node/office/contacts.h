/*
 * What an office knows of the other parties: where each is, whether it can be reached, and whether
 * it is worth waiting for. It logs each change. Thread-safe.
 */
#ifndef FM_NODE_OFFICE_CONTACTS_H
#define FM_NODE_OFFICE_CONTACTS_H

#include "node/office/office.h"

typedef struct fm_contacts fm_contacts;

/* Borrows `premises`. */
FM_CHECKED fm_status fm_contacts_create(fm_contacts **out, const fm_office_premises *premises,
                                        fm_directory directory, fm_error *error);
void fm_contacts_destroy(fm_contacts *contacts);

/* Asks the directory the first time, and again after a failure, backing off. */
FM_CHECKED fm_status fm_contacts_find(fm_address *address, fm_contacts *contacts, size_t party,
                                      fm_error *error);

/* Whether the directory has already said that this is its name. A number keeps its name. */
bool fm_contacts_knows(fm_contacts *contacts, size_t party, const char *name);

/* Its office has answered, or has not. */
void fm_contacts_reach(fm_contacts *contacts, size_t party);
void fm_contacts_fail(fm_contacts *contacts, size_t party, const fm_error *cause);

/* The seconds until its office is worth another try. */
double fm_contacts_rest(fm_contacts *contacts, size_t party);

/* A sign of life, with the stamp of a letter that it has written, or 0. */
void fm_contacts_hear(fm_contacts *contacts, size_t party, size_t stamp);

typedef enum fm_lapse {
    FM_NO_LAPSE = 0,
    FM_SILENT, /* its office did not answer */
    FM_BEHIND, /* its letter had not come */
} fm_lapse;

/* A wait for it has run out. */
void fm_contacts_miss(fm_contacts *contacts, size_t party, fm_lapse lapse);

/* Whether it has been missed, and not heard from since. */
bool fm_contacts_has_lapsed(fm_contacts *contacts, size_t party);

/* The highest stamp of a letter that it has collected here, since the office opened. */
void fm_contacts_note_collected(fm_contacts *contacts, size_t party, size_t stamp);
size_t fm_contacts_collected(fm_contacts *contacts, size_t party);

#endif
