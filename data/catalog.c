/* The checksums are those that tensorflow_datasets records. */
#include "data/catalog.h"

#include "base/memory.h"

#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MEBIBYTES(count) ((size_t)(count) << 20)

static const fm_remote_file mnist_files[] = {
    {"train-images-idx3-ubyte.gz",
     "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
    {"train-labels-idx1-ubyte.gz",
     "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
    {"t10k-images-idx3-ubyte.gz",
     "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
    {"t10k-labels-idx1-ubyte.gz",
     "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"},
    {0},
};

static const fm_collection mnist = {
    .name = "mnist",
    .sites = LIST("https://ossci-datasets.s3.amazonaws.com/mnist/",
                  "https://storage.googleapis.com/cvdf-datasets/mnist/"),
    .files = mnist_files,
    .most_bytes = MEBIBYTES(64),
};

static const fm_remote_file fashion_files[] = {
    {"train-images-idx3-ubyte.gz",
     "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"},
    {"train-labels-idx1-ubyte.gz",
     "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"},
    {"t10k-images-idx3-ubyte.gz",
     "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"},
    {"t10k-labels-idx1-ubyte.gz",
     "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"},
    {0},
};

static const fm_collection fashion = {
    .name = "fashion-mnist",
    .sites = LIST("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"),
    .files = fashion_files,
    .most_bytes = MEBIBYTES(64),
};

static const fm_remote_file emnist_files[] = {
    {"gzip.zip", "fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e"},
    {0},
};

#define IDX_PAIR(start) start "-images-idx3-ubyte.gz", start "-labels-idx1-ubyte.gz"
#define SPLIT(name) IDX_PAIR("emnist-" name "-train"), IDX_PAIR("emnist-" name "-test")

static const fm_collection emnist = {
    .name = "emnist",
    .sites = LIST("https://biometrics.nist.gov/cs_links/EMNIST/"),
    .files = emnist_files,
    .most_bytes = MEBIBYTES(2048),
    .members = LIST(SPLIT("balanced"), SPLIT("byclass"), SPLIT("bymerge"), SPLIT("digits"),
                    SPLIT("letters"), SPLIT("mnist")),
    .inner_folder = "gzip",
};

static const char *const cifar_sites[] = {"https://www.cs.toronto.edu/~kriz/", NULL};

static const fm_remote_file cifar_10_files[] = {
    {"cifar-10-binary.tar.gz", "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
    {0},
};

static const fm_collection cifar_10 = {
    .name = "cifar-10",
    .sites = cifar_sites,
    .files = cifar_10_files,
    .most_bytes = MEBIBYTES(256),
    .members = LIST("data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
                    "data_batch_5.bin", "test_batch.bin", "batches.meta.txt"),
    .inner_folder = "cifar-10-batches-bin",
};

static const fm_remote_file cifar_100_files[] = {
    {"cifar-100-binary.tar.gz", "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"},
    {0},
};

static const fm_collection cifar_100 = {
    .name = "cifar-100",
    .sites = cifar_sites,
    .files = cifar_100_files,
    .most_bytes = MEBIBYTES(256),
    .members = LIST("train.bin", "test.bin", "fine_label_names.txt"),
    .inner_folder = "cifar-100-binary",
};

static const fm_known_set sets[] = {
    {"mnist", &mnist, false},           {"fashion-mnist", &fashion, false},
    {"cifar-10", &cifar_10, false},     {"cifar-100", &cifar_100, false},
    {"emnist-balanced", &emnist, true}, {"emnist-byclass", &emnist, true},
    {"emnist-bymerge", &emnist, true},  {"emnist-digits", &emnist, true},
    {"emnist-letters", &emnist, true},  {"emnist-mnist", &emnist, true},
};

const fm_known_set *fm_catalog_find(const char *name)
{
    for (size_t i = 0; i < FM_COUNT(sets); i++)
        if (strcmp(sets[i].name, name) == 0)
            return &sets[i];
    return NULL;
}

const fm_collection *fm_catalog_find_collection(const char *name)
{
    for (size_t i = 0; i < FM_COUNT(sets); i++)
        if (strcmp(sets[i].name, name) == 0 || strcmp(sets[i].collection->name, name) == 0)
            return sets[i].collection;
    return NULL;
}

const fm_known_set *fm_catalog_at(size_t index)
{
    return index < FM_COUNT(sets) ? &sets[index] : NULL;
}

void fm_catalog_offer(fm_guess *guess)
{
    for (size_t i = 0; i < FM_COUNT(sets); i++)
        fm_guess_offer(guess, sets[i].name);
}
