// Adds a button to Orthanc Explorer's study page. All text goes through textContent, so none of it is read as HTML.
$('#study').live('pagebeforeshow', function () {
  const study = $.mobile.pageData.uuid;

  function add(parent, tag, text) {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text || '';
    return element;
  }

  function showRisks(place, answer) {
    const table = add(place, 'table');
    table.style.cssText = 'width: 100%; text-align: left';
    const addRow = (tag, cells) => {
      const row = add(table, 'tr');
      cells.forEach((cell) => add(row, tag, cell));
    };
    addRow('th', ['ROI', 'Risk', 'Label', 'Flags']);
    for (const roi of answer.rois) {
      const risk = roi.risk === null ? 'no risk given' : (100 * roi.risk).toFixed(2) + ' %';
      addRow('td', [roi.name, risk, roi.label, roi.flags.join(', ')]);
    }
    const report = answer.report.new ? 'A new report was stored.' : 'The study already has this report.';
    const model = `Model: ${answer.model.name} (${answer.model.fingerprint.slice(0, 16)})`;
    [...answer.notes, report, model, answer.model.intended_use, answer.caution]
      .filter(Boolean)
      .forEach((line) => add(place, 'p', line));
  }

  async function score(place) {
    place.replaceChildren();
    add(place, 'p', 'Scoring...');
    try {
      const headers = typeof authorizationTokens === 'undefined' ? {} : authorizationTokens;
      const response = await fetch(`../studies/${encodeURIComponent(study)}/roirisk`, { method: 'POST', headers });
      const answer = await response.json().catch(() => ({ message: `Orthanc answered ${response.status}` }));
      place.replaceChildren();
      if (answer.rois) return showRisks(place, answer);
      add(place, 'p', `Not scored: ${answer.message || answer.Message}`);
      add(place, 'p', answer.detail);
    } catch (error) {
      place.replaceChildren();
      add(place, 'p', `Not scored: ${error.message}`);
    }
  }

  // Explorer reuses the page. Each study gets a new panel, so a late answer cannot land on another patient.
  $('#roirisk').remove();
  const panel = $('<div id="roirisk">').insertAfter($('#study-info'));
  const button = $('<a id="roirisk-score" href="#" data-icon="star" data-theme="e">').text('Score ROIs');
  const place = $('<div id="roirisk-answer" aria-live="polite">');
  panel.append(button, place);
  button.button().click(function () {
    score(place[0]);
    return false;
  });
});
