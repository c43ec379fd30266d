// Scores one patient off the main thread, as a viewer would. Usage: Example MODEL
using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Roirisk;

static class Program
{
    // These stand in for a viewer's own measurements: patient LIDC-IDRI-0016 of examples/data/lidc_nodules.csv.
    static readonly string[] Nodules = { "n1", "n2", "n4", "n5", "n6" };
    static readonly string[] Columns =
    {
        "diameter_mm", "volume_mm3", "surface_mm2", "subtlety", "internalStructure",
        "calcification", "sphericity", "margin", "lobulation", "spiculation", "texture",
    };
    static readonly double[] Features =
    {
        17.7713, 1228.0247, 700.5808, 5.0, 1.0, 6.0, 3.75, 4.0, 3.0, 1.5, 4.5,
        12.3702, 557.1494, 379.9407, 4.75, 1.0, 6.0, 4.5, 4.0, 3.25, 1.5, 5.0,
        8.0123, 184.2144, 164.7706, 3.75, 1.0, 6.0, 4.25, 3.5, 2.75, 1.25, 4.5,
        6.9038, 122.4162, 121.0253, 4.0, 1.0, 6.0, 4.0, 3.5, 2.0, 1.5, 4.5,
        18.6229, 1518.9912, 897.334, 5.0, 1.0, 6.0, 3.75, 3.0, 2.5, 4.0, 4.25,
    };
    static readonly double[] XyzMm =
    {
        256.6888, 106.5681, -199.1759,
        248.7523, 140.1552, -183.3248,
        221.8176, 113.495, -144.2667,
        82.4809, 165.794, -113.3821,
        199.7906, 161.7425, -63.3198,
    };

    static async Task ScoreAndShow(Model model, CancellationToken cancel)
    {
        Result result;
        using (var scorer = new Scorer(model, Columns))
        using (var patient = new Patient(Columns.Length, Features, XyzMm))
            result = await Task.Run(() => scorer.Score(patient, cancel));

        for (var roi = 0; roi < Nodules.Length; roi++)
        {
            var label = result.Labels[roi];
            var answer = label == Label.None ? "not scored" : $"label {(int)label}  risk {result.Risks[roi]:F3}";
            var flags = string.Join(" ", result.Flags[roi].Names().DefaultIfEmpty("none"));
            Console.WriteLine($"{Nodules[roi]}  {answer}  flags: {flags}");
        }
        Console.WriteLine($"chance that any is positive: {result.AnyPositive:F3}");
    }

    static int Main(string[] arguments)
    {
        if (arguments.Length != 1)
        {
            Console.Error.WriteLine("usage: Example MODEL");
            return 2;
        }
        try
        {
            // A viewer awaits this from its event handler, and passes its Cancel button's token.
            using (var model = Model.LoadFile(arguments[0]))
                ScoreAndShow(model, CancellationToken.None).GetAwaiter().GetResult();
            return 0;
        }
        catch (RoiriskException error)
        {
            Console.Error.WriteLine($"roirisk: {error.Message}");
            return 1;
        }
    }
}
