/*
 * A program: runs an experiment on a table, and puts one row to the global model.
 *
 *     cc train_and_predict.c $(pkg-config --cflags --libs fedmeme) -o train_and_predict
 *     ./train_and_predict visits.json hospital Eastfield age 61 ...
 */
#include <fedmeme/fedmeme.h>

#include <stdio.h>

enum {
    MOST_COLUMNS = 100
};

static void show_round(fm_simulation *simulation, const fm_round_result *result, void *stream)
{
    (void)simulation;
    fprintf(stream, "round %zu of %zu: loss %.4f\n", result->round, result->rounds,
            result->train_loss);
}

static fm_status train(const char *experiment, const char *path, fm_error *error)
{
    const fm_simulation_options options = {
        .size = sizeof options,
        .experiment = experiment,
        .on_round = show_round,
        .context = stderr,
    };

    fm_simulation *simulation = NULL;
    fm_status status = fm_simulation_create(&simulation, &options, error);
    if (status == FM_OK)
        status = fm_simulation_run(simulation, error);
    if (status == FM_OK)
        status = fm_simulation_export(simulation, 0, false, path, error);
    fm_simulation_destroy(simulation);
    return status;
}

/* `words` are a name and a value for each column. */
static fm_status predict(const char *path, char **words, size_t columns, fm_error *error)
{
    const char *header[MOST_COLUMNS];
    const char *cells[MOST_COLUMNS];
    for (size_t i = 0; i < columns; i++) {
        header[i] = words[2 * i];
        cells[i] = words[2 * i + 1];
    }

    fm_trained *model = NULL;
    const fm_answers *answers = NULL;
    fm_status status = fm_trained_load(&model, path, error);
    if (status == FM_OK)
        status = fm_trained_predict_cells(&answers, model, header, cells, 1, columns, error);
    if (status == FM_OK) {
        const fm_signature *signature = fm_trained_signature(model);
        for (size_t i = 0; i < signature->outputs; i++)
            printf("%s %.4f\n", signature->class_names ? signature->class_names[i] : "label",
                   answers->values[i]);
    }
    fm_trained_destroy(model);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc % 2 != 0 || argc > 2 + 2 * MOST_COLUMNS) {
        fprintf(stderr, "usage: train_and_predict EXPERIMENT COLUMN VALUE [COLUMN VALUE]...\n");
        return 2;
    }

    fm_error error;
    if (train(argv[1], "global.safetensors", &error) != FM_OK ||
        predict("global.safetensors", argv + 2, (size_t)(argc - 2) / 2, &error) != FM_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
