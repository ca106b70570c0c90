/* The module fedmeme-mpi.so: a fabric on MPI, and the only file that knows of MPI. */
#include "sim/ranks/fabric.h"

#include <mpi.h>
#include <sched.h>
#include <string.h>

enum {
    TAG = 0,
    LARGEST_TRANSFER = 1 << 30, /* MPI counts in ints */
};

/* A request is a pointer in one MPI and an int in another, and an integer to Fortran in all. */
static fm_pending transfer_of(MPI_Request request)
{
    return (fm_pending){(uint64_t)MPI_Request_c2f(request)};
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): is_done completes these requests */
static fm_pending start_send(void *context, size_t to, const void *data, size_t size)
{
    (void)context;
    MPI_Request request;
    MPI_Issend(data, (int)size, MPI_BYTE, (int)to, TAG, MPI_COMM_WORLD, &request);
    return transfer_of(request);
}

static fm_pending start_receive(void *context, size_t from, void *data, size_t size)
{
    (void)context;
    MPI_Request request;
    MPI_Irecv(data, (int)size, MPI_BYTE, (int)from, TAG, MPI_COMM_WORLD, &request);
    return transfer_of(request);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static fm_pending start_barrier(void *context)
{
    (void)context;
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    return transfer_of(request);
}

static bool is_done(void *context, fm_pending transfer)
{
    (void)context;
    int done;
    MPI_Request request = MPI_Request_f2c((MPI_Fint)transfer.handle);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done;
}

/* Twice, as Open MPI looks first and only then takes in what has come. */
static bool probe(void *context, size_t *from)
{
    (void)context;
    int found = 0;
    MPI_Status status;
    for (int tries = 0; tries < 2 && !found; tries++)
        MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &found, &status);

    *from = found ? (size_t)status.MPI_SOURCE : 0;
    return found;
}

static fm_locality find_locality(void)
{
    int neighbours;
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);

    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        memset(&own, UINT8_MAX, sizeof own);

    int users[CPU_SETSIZE];
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        users[i] = CPU_ISSET(i, &own) ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);

    fm_locality locality = {(size_t)neighbours, .rivals = 1};
    for (size_t i = 0; i < CPU_SETSIZE; i++) {
        locality.processors += users[i] > 0;
        if (CPU_ISSET(i, &own) && (size_t)users[i] > locality.rivals)
            locality.rivals = (size_t)users[i];
    }
    return locality;
}

static fm_fabric join(void)
{
    int level;
    int rank;
    int size;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    return (fm_fabric){
        .rank = (size_t)rank,
        .size = level >= MPI_THREAD_SERIALIZED ? (size_t)size : 0,
        .locality = find_locality(),
        .largest_transfer = LARGEST_TRANSFER,
        .send = start_send,
        .receive = start_receive,
        .barrier = start_barrier,
        .is_done = is_done,
        .probe = probe,
    };
}

static void leave(void)
{
    MPI_Finalize();
}

const fm_fabric_module fm_fabric_module_1 = {join, leave};
