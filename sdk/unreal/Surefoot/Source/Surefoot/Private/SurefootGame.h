// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#pragma once

#include "CoreMinimal.h"
#include "SurefootConversions.h"

class USurefootComponent;

/** Runs a component's session in its world: it passes the events on, fixes the time step, and holds the world still. */
class FSurefootGame final : public Surefoot::Game
{
public:
	explicit FSurefootGame(USurefootComponent* InComponent) : Component(InComponent) {}

	void Start();
	void Stop();
	void BeforeTick();

	Surefoot::Session Session;

private:
	virtual void onReset(uint64_t Seed) override;
	virtual void onReport() override;
	virtual void onAct() override;
	virtual void onModeChanged(Surefoot::Mode Mode) override;
	virtual void onDecideAlone() override;
	virtual void onProblem(const std::string& Text) override;

	void FixTimeStep(bool bFix);
	void Hold(bool bHold);

	USurefootComponent* Component; // which owns this
	bool bFixed = false;
	bool bWasFixed = false;
	double EarlierStep = 0;
};
