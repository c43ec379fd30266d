// Usage: Tests SAMPLES MODEL...    It prints nothing unless a test fails.
using System;
using System.IO;
using System.Linq;
using System.Threading;
using Roirisk;

static class Program
{
    static void Check(bool holds, string what)
    {
        if (!holds) throw new Exception("failed: " + what);
    }

    static bool Near(double a, double b) => Math.Abs(a - b) < 1e-9;

    static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T thrown)
        {
            return thrown;
        }
        throw new Exception("failed: no " + typeof(T).Name);
    }

    sealed class Reporter : IProgress<double>
    {
        public Action OnReport;

        public void Report(double done) => OnReport();
    }

    // Simulated ROIs near the training medians, in one plane.
    static double[] Features(Model model, int rois) => (
        from roi in Enumerable.Range(0, rois)
        from f in Enumerable.Range(0, model.FeatureNames().Length)
        let median = model.Card(CardNumber.FeatureMedian, f)
        select median + (median - model.Card(CardNumber.FeatureLowest, f)) * 0.1 * Math.Sin(7 * roi + f)).ToArray();

    static double[] Positions(int rois) =>
        Enumerable.Range(0, rois)
            .SelectMany(roi => new[] { 17.0 * (roi % 6), 19.0 * (roi / 6 % 6) + roi * 1e-2, 0 }).ToArray();

    static void Scoring(string path)
    {
        var model = Model.Load(File.ReadAllBytes(path));
        var columns = model.FeatureNames();
        double[] features = Features(model, 3), risks = new double[3];
        var hasIntervals = model.Card(CardInteger.HasIntervals) == 1;
        Check(model.Levels(0).Length == 0 && model.LevelName(0, Library.Level("a")) == null, "a number has no levels");
        var fingerprint = model.Card(CardText.Fingerprint);
        var absent = Throws<RoiriskException>(() => new Scorer(model, new[] { "größe" }));
        Check(absent.Status == Status.ColumnMismatch && absent.Feature == columns[0], "an absent column");

        var scorer = new Scorer(model, columns);
        model.Dispose();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Throws<ObjectDisposedException>(() => model.Card(CardText.Name));
        scorer.SetAlpha(0.7);
        scorer.SetPrevalence(0.4);
        scorer.SetSeed(ulong.MaxValue);
        scorer.SetEngine(Engine.Auto);
        var labels = new Label[3];
        scorer.Score(features, Positions(3), labels, risks);
        var patient = new Patient(columns.Length, features, Positions(3));
        var result = scorer.Score(patient);
        Check(result.Labels.SequenceEqual(labels) && result.Risks.Zip(risks, Near).All(near => near), "both ways");
        Check(result.Alpha == 0.7 && result.Prevalence == 0.4 && result.Seed == ulong.MaxValue, "the settings");
        Check(result.ModelFingerprint == fingerprint && result.LibraryVersion == Library.Version, "the audit");
        Check(Near(result.AnyPositive, 1 - result.CountDistribution[0]) && result.Engine == Engine.Exact,
            "the patient");
        Check(hasIntervals == (result.RiskLows[0] < risks[0] && risks[0] < result.RiskHighs[0]), "an interval");
        var why = scorer.Explain(patient);
        var logOdds = why.Baselines[0] + why.FeatureEffects.Take(columns.Length).Sum() + why.FromOthers[0];
        Check(why.FeatureValues.SequenceEqual(features) && Near(1 / (1 + Math.Exp(-logOdds)), risks[0]), "the reasons");
        Check(scorer.BiopsyValue(patient, 1) == scorer.BiopsyValues(patient)[1], "the value of a biopsy");
        patient.SetKnownLabel(1, Label.Positive);
        result = scorer.Score(patient);
        Check(result.Risks[1] == 1 && result.Flags[1].Names().Contains("known"), "a known label");
        Check(Library.RiskText(1, result.Flags[1]) == "100%" && Library.RiskText(1) == ">99%", "a risk in words");
        Check(result.AnyPositiveText == "100%" && Flags.Known.Texts().Single().Contains("biopsy"), "more words");

        Throws<RoiriskException>(() => scorer.Score(features, Positions(2), labels, risks));
        Throws<RoiriskException>(() => scorer.Score(features, Positions(3), labels, new double[2]));
        features[features.Length - 1] = double.PositiveInfinity;
        Check(Throws<RoiriskException>(() => scorer.Score(features, Positions(3), labels, risks)).Roi == 2, "the ROI");

        var source = new CancellationTokenSource();
        Throws<OperationCanceledException>(() => scorer.BiopsyValues(patient, source.Token,
            new Reporter { OnReport = source.Cancel }));
        var thrower = new Reporter { OnReport = () => { throw new TimeoutException(); } };
        Throws<TimeoutException>(() => scorer.BiopsyValues(patient, CancellationToken.None, thrower));
        Check(scorer.Score(patient).Risks.SequenceEqual(result.Risks), "recovery");
    }

    static void Measuring()
    {
        var affine = new double[] { 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 3, 0 };
        using (Image mask = new Image(PixelType.Uint8, 4, 1), map = new Image(PixelType.Int16, 4, 1))
        using (var segmentation = new Segmentation())
        {
            mask.SetAffine(Space.Lps, affine);
            map.SetAffine(Space.Lps, affine);
            map.SetStrides(6, -2, 0, 0);
            map.SetRescale(2, 1);
            map.SetIndex(5);
            segmentation.AddLabels(mask, new byte[] { 1, 1, 0, 2 });
            segmentation.SetName(1, "Läsion");
            using (var measurement = new Measurement(segmentation, new[] { "läsion" }))
            {
                measurement.Add("adc", map, new short[] { 9, 9, -10, 20 });
                var measured = measurement.Finish();
                Check(measured.Names().Single() == "Läsion" && measured.Columns()[1] == "adc_mean", "the names");
                Check(Near(measured.Features()[0], 24) && Near(measured.Features()[1], 11), "the features");
                Check(measured.Outline(0, "adc", out var slice).Length == 10 && slice == 5, "the outline");
                Check(Throws<RoiriskException>(() => measurement.Add("t2", map, new float[4])).Message.Contains("type"),
                    "pixels of another type");
                Check(new Patient(measured).RoiCount == 1 && measured.Ids()[0].StartsWith("2.25."), "a patient");
            }
            var drawn = new Segmentation();
            drawn.AddSphere(1, new double[] { 3, 0, 0 }, 1.2);
            drawn.AddPolygon(2, new double[] { -1, -1, 0, 1, -1, 0, 0, 1, 0 }, 3);
            drawn.AddEllipse(3, new double[] { 6, 0, 0 }, new double[] { 1, 0, 0, 0, 1, 0 }, 3);
            var shapes = new Measurement(drawn).Finish();
            Check(shapes.Runs(0, mask).SequenceEqual(new uint[] { 0, 0, 1, 3 }), "a sphere's voxels");
            Check(shapes.Edges(1, mask).Length == 12 && shapes.Runs(2, mask)[2] == 3, "contours");
        }
    }

    static void Reporting(Func<string, byte[]> sample, Model model)
    {
        using (var dicom = new Dicom())
        {
            dicom.AddImage("ct", sample("jpeg_2000"));
            dicom.Add(sample("seg"));
            dicom.SetVolume("ct", 0);
            var rois = dicom.Measure();
            Check(rois.Names()[0] == "Läsion" && rois.Features()[3] == -419 && rois.Ids()[1] == "2.25.72", "a SEG");
            var drawn = new Segmentation();
            drawn.AddSphere(1, new double[] { 5, 5, 2 }, 1);
            Check(dicom.Measure(drawn).Features()[0] == 10, "a sphere on DICOM");
            var source = new CancellationTokenSource();
            Throws<OperationCanceledException>(() =>
                dicom.Measure(cancel: source.Token, progress: new Reporter { OnReport = source.Cancel }));

            var names = model.FeatureNames();
            var features = Features(model, 2);
            Func<Report> report = () =>
            {
                var patient = new Patient(dicom.Measure());
                for (var at = 0; at < features.Length; at++)
                    patient.SetValue(at / names.Length, names[at % names.Length], features[at]);
                return new Scorer(model, names).Report(patient);
            };
            var first = report();
            dicom.Add(first.Bytes);
            Check(first.IsNew && first.Json.Contains(first.Uid) && !report().IsNew, "one report for one scoring");
        }
    }

    static void Wiring(string path)
    {
        var model = Model.LoadFile(path);
        var phantom = new Phantom(model);
        Func<Space, Measured> measure = space =>
        {
            var mask = new Image(PixelType.Uint16, phantom.Sides()[0], phantom.Sides()[1], phantom.Sides()[2]);
            var segmentation = new Segmentation();
            mask.SetAffine(space, phantom.Affine());
            segmentation.AddLabels(mask, phantom.Labels());
            return new Measurement(segmentation, model: model).Finish();
        };
        phantom.Verify(measure(Space.Lps));
        Check(phantom.Expected().RoiCount == 3 && phantom.SegmentName(1) == "", "the phantom");
        Check(Throws<RoiriskException>(() => phantom.Verify(measure(Space.Ras))).Message.Contains("RAS"), "a mistake");
    }

    static void Categories(Model model)
    {
        var columns = model.FeatureNames();
        var zone = Array.IndexOf(columns, "zone");
        Check(model.Levels(zone).SequenceEqual(new[] { "central", "transition", "peripheral" }), "the levels");
        Check(model.LevelName(zone, Library.Level("CENTRAL")) == "central", "a level's name");
        Func<string, Result> with = name =>
        {
            var features = Features(model, 1);
            features[zone] = Library.Level(name);
            return new Scorer(model, columns).Score(new Patient(columns.Length, features, Positions(1)));
        };
        Check(with("central").Risks[0] < with("peripheral").Risks[0], "a level counts");
        Check(with("apex").Flags[0].HasFlag(Flags.UnseenLevel), "an unseen level");
    }

    static void Studies()
    {
        using (var connectivity = new Connectivity(new[] { "A", "B", "C" }, Transform.Pearson))
        {
            var row = connectivity.Correlate(new double[] { 1, 2, 3, 4, 1, 3, 2, 4, 5, 5, 5, 5 }, Layout.RoiByTime);
            Check(Near(row[0], 0.8) && connectivity.Columns()[0] == "r:A~B", "a correlation");
            Check(double.IsNaN(row[1]) && connectivity.Notes().Single().Contains("flat"), "a flat series");
        }
        Check(Math.Abs(Plan.Forecast(2, 1, 4)[ForecastFigure.KnownOrder] - 0.17289) < 1e-5, "a forecast");
        Check(Plan.PerGroup(2, 10, 0.02) > Plan.PerGroup(2, 1, 0.02), "a study's size");
        var labels = new[] { 0, 0, 0, 1, 1, 1 }.Select(label => (Label)label).ToArray();
        Check(Near(Plan.Pilot(new double[] { 0, 1, 2, 3, 4, 5 }, labels)[PilotFigure.ObservedEffectSize], 3),
            "a pilot");
    }

    static void Main(string[] arguments)
    {
        Check(Throws<RoiriskException>(() => Model.LoadFile("modèle")).Message.Contains("modèle"), "UTF-8");
        Check(arguments.Length > 1, "some models");
        foreach (var path in arguments.Skip(1)) Scoring(path);
        Check(Library.Level(" Größe") == (float)Library.Level("größe") && double.IsNaN(Library.Level("")), "a level");
        Categories(Model.LoadFile(arguments.First(path => path.EndsWith("format2-field.model"))));
        Measuring();
        Reporting(name => File.ReadAllBytes(Path.Combine(arguments[0], name + ".dcm")), Model.LoadFile(arguments[1]));
        Wiring(arguments[1]);
        Studies();
    }
}
